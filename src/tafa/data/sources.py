"""Which files each dataset needs, where their publishers keep them, and how to know them."""

from dataclasses import dataclass

UCI = "https://archive.ics.uci.edu/static/public"
GAS_ARCHIVE = f"{UCI}/362/gas+sensors+for+home+activity+monitoring.zip"
MNIST_HOSTS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist",
    "https://storage.googleapis.com/cvdf-datasets/mnist",
    "http://yann.lecun.com/exdb/mnist",
)


@dataclass(frozen=True)
class RemoteFile:
    path: str  # in a mirror
    urls: tuple[str, ...]
    members: tuple[str, ...] = ()  # the way to it through zip archives, outermost first
    sha256: str | None = None  # of a text file, with LF line ends: its copies differ in those
    lines: int | None = None  # stands in where no checksum is published


def _mnist(name: str, sha256: str) -> RemoteFile:
    return RemoteFile(f"mnist/{name}", tuple(f"{host}/{name}" for host in MNIST_HOSTS), (), sha256)


SOURCES: dict[str, list[RemoteFile]] = {
    "big5": [
        RemoteFile(
            "big5/data.csv",
            ("https://openpsychometrics.org/_rawdata/BIG5.zip",),
            ("BIG5/data.csv",),
            "ccf2440c364b7cf4aa131b83968084aa7c7388be5808ff1920a27b3d6a07f3d9",
        )
    ],
    "cube": [],
    "gas": [
        RemoteFile(
            "gas/HT_Sensor_dataset.dat",
            (GAS_ARCHIVE,),
            ("HT_Sensor_dataset.zip", "HT_Sensor_dataset.dat"),
            lines=1 + 928_991,
        ),
        RemoteFile(
            "gas/HT_Sensor_metadata.dat",
            (GAS_ARCHIVE,),
            ("HT_Sensor_metadata.dat",),
            "170e0adeacbaeeb7948d0f79f4cbd0058c3b3820e8fb85844d821201fb1a9bc5",
        ),
    ],
    "gas-extract": [
        RemoteFile(
            "gas/HT_Sensor_per_minute_derived.csv",
            urls=(),
            sha256="8347182e979d34908dd886cd31104345e423bb55138bf0bbda02bac1d5be27d4",
        )
    ],
    "grid": [
        RemoteFile(
            "grid/Data_for_UCI_named.csv",
            (f"{UCI}/471/electrical+grid+stability+simulated+data.zip",),
            ("Data_for_UCI_named.csv",),
            "02bcd212dc31b6d1b9acbf8d7f7e722a50da917ae204ba34d9dbd3d824d2e255",
        )
    ],
    "mnist": [
        _mnist(
            "train-images-idx3-ubyte.gz",
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        ),
        _mnist(
            "train-labels-idx1-ubyte.gz",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        ),
        _mnist(
            "t10k-images-idx3-ubyte.gz",
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        ),
        _mnist(
            "t10k-labels-idx1-ubyte.gz",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
    ],
}

FILES = {file.path: file for files in SOURCES.values() for file in files}
