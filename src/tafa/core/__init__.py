"""The contracts that every other part is written against."""

from tafa.core.contracts import STOP, Agent, Method, Policy, Predictor, Setup, setting
from tafa.core.errors import TafaError
from tafa.core.prices import Bill, Prices
from tafa.core.problem import Array, Dataset, Features, Problem, Rows, Task
from tafa.core.state import State
from tafa.core.storage import storable

__all__ = [
    "STOP",
    "Agent",
    "Array",
    "Bill",
    "Dataset",
    "Features",
    "Method",
    "Policy",
    "Predictor",
    "Prices",
    "Problem",
    "Rows",
    "Setup",
    "State",
    "TafaError",
    "Task",
    "setting",
    "storable",
]
