"""What is planted in the recordings that the tests share."""

import math

BEAT = [3 * math.sin(i * math.tau / 100) * math.sin(i * math.pi / 200) for i in range(200)]
# Where the recording "a" of "sensors" has it. "b" has it at 700.
PLANTED = 2000, 9000, 15_000
# Where "pulse" leaves its rhythm.
ODD_BEAT = 1810
