"""What NumPy has removed or changed."""

from ...old_code.rows import Name, aliases, defined, lost, moved

_TYPE_HELPERS = "numpy._core.numerictypes"

ROWS = [
    *aliases("1.21", "numpy", loads="pickle.loads"),
    *defined("1.22", "numpy", "functions", alen="len", asscalar="numpy.ndarray.item"),
    *aliases("1.23", "numpy", **{name: name for name in ("bool", "complex", "float", "int", "object", "str")}),
    *aliases("1.23", "numpy", long="int", unicode="str", typeDict="numpy.sctypeDict", warnings="warnings"),
    *aliases(
        "1.26",
        "numpy",
        bool8="numpy.bool_",
        bytes0="numpy.bytes_",
        cfloat="numpy.complex128",
        clongfloat="numpy.clongdouble",
        complex_="numpy.complex128",
        float_="numpy.float64",
        int0="numpy.intp",
        longcomplex="numpy.clongdouble",
        longfloat="numpy.longdouble",
        object0="numpy.object_",
        singlecomplex="numpy.complex64",
        str0="numpy.str_",
        string_="numpy.bytes_",
        uint0="numpy.uintp",
        unicode_="numpy.str_",
        void0="numpy.void",
        alltrue="numpy.all",
        cumproduct="numpy.cumprod",
        mat="numpy.asmatrix",
        product="numpy.prod",
        round_="numpy.round",
        sometrue="numpy.any",
        math="math",
        safe_eval="ast.literal_eval",
        byte_bounds="numpy.lib.array_utils.byte_bounds",
        DataSource="numpy.lib.npyio.DataSource",
        format_parser="numpy.rec.format_parser",
        **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), "numpy.inf"),
        **dict.fromkeys(("NAN", "NaN"), "numpy.nan"),
    ),
    *moved("1.26", "numpy", "numpy.char", "compare_chararrays"),
    *moved(
        "1.26",
        "numpy",
        "numpy.exceptions",
        "AxisError ComplexWarning ModuleDeprecationWarning RankWarning TooHardError VisibleDeprecationWarning",
    ),
    *defined(
        "1.26",
        "numpy",
        "functions",
        NINF="-numpy.inf",
        NZERO="-0.0",
        PZERO="0.0",
        asfarray="numpy.asarray(a, float)",
        cast="numpy.asarray(a, dtype)",
        msort="numpy.sort(a, axis=0)",
        nbytes="numpy.dtype(dtype).itemsize",
        sctypes="numpy.issubdtype",
    ),
    *(
        Name(f"numpy.{name}", "1.26", successor, f"{_TYPE_HELPERS}.{name}")
        for name, successor in {
            "issctype": "issubclass(rep, numpy.generic)",
            "issubclass_": "issubclass",
            "issubsctype": "numpy.issubdtype",
            "obj2sctype": "numpy.dtype(rep).type",
            "sctype2char": "numpy.dtype(sctype).char",
        }.items()
    ),
    *lost(
        "1.26",
        "numpy.find_common_type",
        "numpy.result_type",
        "It followed NumPy 1's rules of promotion. Use numpy.result_type, or go back to NumPy 1.26.",
    ),
    *defined("2.3", "numpy", "functions", in1d="numpy.isin"),
    *aliases("2.3", "numpy", trapz="numpy.trapezoid"),
    *aliases("2.4", "numpy", row_stack="numpy.vstack"),
]
