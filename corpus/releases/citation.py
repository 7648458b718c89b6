"""CITATION.cff, in version 1.2.0 of the Citation File Format. It says only what the user has."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from ...core.files import write_text

# Those of the Hub's licence ids that name one licence of the SPDX list, as that spells them.
_SPDX = """
    CC-BY-4.0 CC-BY-SA-4.0 CC-BY-NC-4.0 CC-BY-NC-SA-4.0 CC-BY-ND-4.0 CC-BY-NC-ND-4.0 CC0-1.0
    CC-BY-2.0 CC-BY-2.5 CC-BY-3.0 CC-BY-NC-2.0 CC-BY-NC-3.0 CC-BY-NC-ND-3.0 CC-BY-NC-SA-2.0
    CC-BY-NC-SA-3.0 CC-BY-SA-3.0 CDLA-Permissive-1.0 CDLA-Sharing-1.0 MIT Apache-2.0 BSD-2-Clause
    BSD-3-Clause MPL-2.0 Unlicense
"""
_LICENCES = {name.lower(): name for name in _SPDX.split()}
_LICENCES |= {"odc-by": "ODC-By-1.0", "odbl": "ODbL-1.0", "pddl": "PDDL-1.0"}


def spdx_id(licence: str) -> str | None:
    return _LICENCES.get(licence)


def title_in(manifest: Mapping[str, Any]) -> str:
    return manifest["title"].strip() or "Untitled corpus"


def write_citation(folder: Path, manifest: Mapping[str, Any], authors: Sequence[str]) -> None:
    cited = manifest["citation"].strip()
    fields = {
        "cff-version": "1.2.0",
        "message": f"If you use this dataset, please cite it{f' and {cited}' if cited else '.'}",
        "type": "dataset",
        "title": title_in(manifest),
        "version": manifest["version"],
        "date-released": manifest["created_at"][:10],
        # The format demands an author, and has this word for when none is named.
        "authors": [*map(_author, dict.fromkeys(authors))] or [{"name": "anonymous"}],
        "license": spdx_id(manifest["licence"]),
    }
    stated = {key: value for key, value in fields.items() if value}
    write_text(folder / "CITATION.cff", yaml.safe_dump(stated, sort_keys=False, allow_unicode=True))


def _author(name: str) -> dict[str, str]:
    """Only a comma says which part is a family name. Most Malay names have none."""
    family, _, given = map(str.strip, name.partition(","))
    return {"family-names": family, "given-names": given} if family and given else {"name": name}
