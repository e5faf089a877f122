"""The functions for images that ``scipy.misc`` had. They need Pillow, as they always did."""

import importlib
from typing import Any

import numpy as np

_FILTERS = {"nearest": 0, "lanczos": 1, "bilinear": 2, "bicubic": 3, "cubic": 3}  # Pillow's numbers
_MODES = {2: (None, "L", "P", "F"), 3: (None, "RGB", "YCbCr"), 4: (None, "RGBA", "CMYK")}


def _pillow() -> Any:
    try:
        return importlib.import_module("PIL.Image")
    except ImportError as error:
        raise ImportError("SciPy's old functions for images need Pillow: pip install pillow") from error


def bytescale(data: Any, cmin: Any = None, cmax: Any = None, high: int = 255, low: int = 0) -> Any:
    """Stretch the range from ``cmin`` to ``cmax`` over that from ``low`` to ``high``. Bytes stay as they are."""
    if data.dtype == np.uint8:
        return data
    cmin, cmax = data.min() if cmin is None else cmin, data.max() if cmax is None else cmax
    if cmax < cmin or not 0 <= low <= high <= 255:
        raise ValueError("bytescale needs cmin <= cmax, and 0 <= low <= high <= 255")
    stretched = (data - cmin) * ((high - low) / float(cmax - cmin or 1)) + low
    return (np.clip(stretched, low, high) + 0.5).astype(np.uint8)


def toimage(
    arr: Any,
    high: int = 255,
    low: int = 0,
    cmin: Any = None,
    cmax: Any = None,
    pal: Any = None,
    mode: Any = None,
    channel_axis: Any = None,
) -> Any:
    """Return an image of the array, scaled by ``bytescale`` unless the mode is "F"."""
    data = np.asarray(arr)
    if data.ndim == 3 and {3, 4} & set(data.shape):
        guess = data.shape.index(3 if 3 in data.shape else 4)
        data = np.moveaxis(data, guess if channel_axis is None else channel_axis, 2)
    is_grey, is_colour = data.ndim == 2, data.ndim == 3 and data.shape[2] in (3, 4)
    if np.iscomplexobj(data) or not (is_grey or is_colour) or mode not in _MODES[2 if is_grey else data.shape[2]]:
        raise ValueError(f"No image of mode {mode} is made from {data.dtype} {data.shape}. Use PIL.Image.fromarray.")
    data = data.astype(np.float32) if mode == "F" else bytescale(data, cmin, cmax, high, low)
    stored_as = ("F" if mode == "F" else "L") if is_grey else mode or "RGBA"[: data.shape[2]]
    image = _pillow().frombytes(stored_as, data.shape[1::-1], data.tobytes())
    if stored_as == "L" and (pal is not None or mode == "P"):
        image.putpalette(np.asarray(np.arange(256).repeat(3) if pal is None else pal, np.uint8).tobytes())
    return image


def fromimage(im: Any, flatten: bool = False, mode: Any = None) -> Any:
    """Return the pixels of an image. ``flatten`` gives one layer of grey, in floats."""
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    return np.array(im.convert("F") if flatten else im.convert("L") if im.mode == "1" else im)


def imread(name: Any, flatten: bool = False, mode: Any = None) -> Any:
    """Return the pixels of a file."""
    return fromimage(_pillow().open(name), flatten, mode)


def imsave(name: Any, arr: Any, format: Any = None) -> None:
    """Write the array to a file, scaled by ``bytescale``."""
    toimage(arr, channel_axis=2).save(name, format)


def imresize(arr: Any, size: Any, interp: str = "bilinear", mode: Any = None) -> Any:
    """Resize by a percentage if ``size`` is an integer, by a factor if it is a float, or to a height and a width."""
    image = toimage(arr, mode=mode)
    if np.ndim(size) == 0:
        factor = size / 100 if isinstance(size, (int, np.integer)) else size
        size = int(image.height * factor), int(image.width * factor)
    return fromimage(image.resize((size[1], size[0]), _FILTERS[interp]))


def imrotate(arr: Any, angle: float, interp: str = "bilinear") -> Any:
    """Rotate anticlockwise, by degrees."""
    return fromimage(toimage(arr).rotate(angle, _FILTERS[interp]))
