"""Bits survive a convolutional code and QAM."""

import numpy as np
from commpy.channelcoding import Trellis, conv_encode, viterbi_decode
from commpy.modulation import QAMModem

bits, trellis, modem = np.arange(20) % 3 % 2, Trellis(np.array([2]), np.array([[5, 7]])), QAMModem(4)
seen = modem.demodulate(modem.modulate(conv_encode(bits, trellis)) + 0.1, "hard")
print("RESULT", bool((viterbi_decode(seen.astype(float), trellis)[:20] == bits).all()))
