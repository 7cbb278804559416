"""Archives as publishers offer them."""

import io
import zipfile


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, True, 1) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()
