from tafa.methods.brig import Brig
from tafa.testing import Contract


class TestContract(Contract):
    method = Brig(width=32, steps=60, rate=0.01, check_rows=300)
