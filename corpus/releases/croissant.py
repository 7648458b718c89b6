"""croissant.json: a public copy's files and columns in version 1.0 of MLCommons' Croissant."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...core.errors import counted
from ...core.files import sha256_of, write_json
from ..splits import SPLITS
from .citation import spdx_id, title_in
from .codebook import CodebookEntry, data_columns, vote_columns
from .release import data_file
from .votes import votes_file

CROISSANT = "croissant.json"
_TERMS = """
    citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes
    isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace
    samplingRate separator source subField transform
"""
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_MEDIA_TYPES = {".parquet": "application/x-parquet", ".csv": "text/csv"}


def write_croissant(folder: Path, manifest: Mapping[str, Any], authors: Sequence[str]) -> None:
    """It has a record set for each split, and one for the votes on each question."""
    columns = data_columns(folder, manifest)
    tables = {split: (data_file(split), columns) for split in SPLITS}
    for question, voted in vote_columns(folder, manifest).items():
        tables[f"votes-{question}"] = votes_file(question), voted
    licence = spdx_id(manifest["licence"])
    dataset = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": title_in(manifest),
        "description": f"{counted(sum(manifest['rows'].values()), 'post')}, each labelled "
        f"{' or '.join(manifest['labels'])}. They hold insults, threats and hate speech. Any "
        "licence covers the annotations, and not the posts' text.",
        "version": manifest["version"],
        "datePublished": manifest["created_at"][:10],
        "inLanguage": manifest["languages"],
        "license": f"https://spdx.org/licenses/{licence}.html" if licence else manifest["licence"],
        "citeAs": manifest["citation"],
        "creator": [{"@type": "sc:Person", "name": name} for name in authors],
        "distribution": [_file(folder, file) for file, _ in tables.values()],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "field": [_field(name, file, column) for column in columns],
            }
            for name, (file, columns) in tables.items()
        ],
    }
    write_json(folder / CROISSANT, {key: value for key, value in dataset.items() if value})


def _file(folder: Path, file: str) -> dict[str, str]:
    return {
        "@type": "cr:FileObject",
        "@id": file,
        "name": file,
        "contentUrl": file,
        "encodingFormat": _MEDIA_TYPES[Path(file).suffix],
        "sha256": sha256_of(folder / file),
    }


def _field(table: str, file: str, column: CodebookEntry) -> dict[str, Any]:
    from pyarrow import types

    name, inner = f"{table}/{column.name}", column.type
    field: dict[str, Any] = {"@type": "cr:Field", "@id": name, "description": column.meaning}
    source = {"fileObject": {"@id": file}, "extract": {"column": column.name}}
    while types.is_list(inner):
        field["repeated"], inner = True, inner.value_type
    if not types.is_struct(inner):
        return field | {"dataType": _data_type(inner), "source": source}
    parts = [
        {
            "@type": "cr:Field",
            # A column of metadata may have any name, and an id has no spaces.
            "@id": f"{name}/{quote(part.name, safe='')}",
            "dataType": _data_type(part.type),
            "source": source
            | {"transform": {"jsonPath": json.dumps(part.name, ensure_ascii=False)}},
        }
        for part in inner
    ]
    return field | {"subField": parts}


def _data_type(type_: Any) -> str:
    from pyarrow import types

    if types.is_boolean(type_):
        return "sc:Boolean"
    return "sc:Integer" if types.is_integer(type_) else "sc:Text"
