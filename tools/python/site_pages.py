"""MkDocs hooks that let the pages keep the links that work in the repository.

The README becomes the home page. Any other file outside docs/ that a page links to gets a page
under source/, and so does each public header.
"""

import posixpath
import re
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, InclusionLevel

from public_headers import promised_headers

ROOT = Path(__file__).resolve().parents[2]
_LINK = re.compile(r"(?<=\]\()(?!#|\w+://)[^)#\s]+(?=[#)])")
_LANGUAGES = {".cc": "cpp", ".h": "cpp", ".py": "python", ".sh": "sh", ".yaml": "yaml"}
# The path in the repository of each page that is Markdown there.
_origins: dict[str, str] = {}


def _page_of(path: str) -> str:
    if path == "README.md":
        return "index.md"
    if path.startswith("docs/"):
        return path.removeprefix("docs/")
    return f"source/{path.removesuffix('.md')}.md"


def _target(origin: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(origin), link))


def _listing(path: Path) -> str:
    files = sorted(filter(Path.is_file, path.glob("[!.]*"))) if path.is_dir() else [path]
    blocks = [
        f'````{_LANGUAGES.get(file.suffix, "text")} title="{file.name}"\n{file.read_text()}````\n'
        for file in files
    ]
    return "\n".join([f"# `{path.relative_to(ROOT)}`\n", *blocks])


def on_files(files: Any, config: Any) -> None:
    _origins.clear()
    _origins.update({file.src_uri: f"docs/{file.src_uri}" for file in files.documentation_pages()})
    _origins.update({_page_of(file.name): file.name for file in ROOT.glob("*.md")})
    linked = {
        _target(origin, link)
        for origin in _origins.values()
        for link in _LINK.findall((ROOT / origin).read_text())
    }
    headers = {header for headers in promised_headers(ROOT).values() for header in headers}
    for path in sorted({*_origins.values(), *linked, *headers}):
        # MkDocs reports a link to a file that does not exist.
        if path.startswith("docs/") or not (ROOT / path).exists():
            continue
        text = (ROOT / path).read_text() if path.endswith(".md") else _listing(ROOT / path)
        listed = InclusionLevel.INCLUDED if path.endswith(".md") else InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, _page_of(path), content=text, inclusion=listed))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    own = page.file.src_uri

    def relink(link: re.Match[str]) -> str:
        target = _page_of(_target(_origins[own], link[0]))
        return posixpath.relpath(target, posixpath.dirname(own) or ".")

    return _LINK.sub(relink, markdown) if own in _origins else markdown
