"""Sentences are encoded, sampled and padded."""

from torch.utils.data import SequentialSampler
from torchnlp.encoders.text import WhitespaceEncoder, stack_and_pad_tensors
from torchnlp.samplers import BucketBatchSampler
from torchnlp.utils import collate_tensors

texts = ["now this is not funny", "so do not dare"]
encoder = WhitespaceEncoder(texts)
rows = [encoder.encode(text) for text in texts]
batch = sorted(next(iter(BucketBatchSampler(SequentialSampler(rows), 2, False))))
print("RESULT", collate_tensors([rows[i] for i in batch], stack_tensors=stack_and_pad_tensors)[0].tolist())
