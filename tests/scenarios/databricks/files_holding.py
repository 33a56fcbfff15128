"""Names the working folder's files that hold a text, even zipped or in private data."""

import base64
import re
import sys
import zipfile
from pathlib import Path

for path in filter(Path.is_file, Path().iterdir()):
    parts = [path.read_bytes()]
    if zipfile.is_zipfile(path):
        archive = zipfile.ZipFile(path)
        parts += map(archive.read, archive.namelist())
    contents = b"".join(parts)
    private = map(base64.b64decode, re.findall(rb'"private": ?"([^"]*)"', contents))
    if sys.argv[1].encode() in b"".join([contents, *private]):
        print(path)
