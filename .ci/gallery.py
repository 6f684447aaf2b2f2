"""A MkDocs hook: runs each script of the gallery, and makes a page of it with its figure.

Run as a script, it redraws those figures that the README and the manual show, in docs/images.
"""

import ast
import contextlib
import io
import re
import runpy
import tempfile
from pathlib import Path

from matplotlib import pyplot as plt
from mkdocs.structure.files import File

plt.switch_backend("agg")
plt.show = lambda: None


def run(script):
    """What a script prints, and its figure as PNG."""
    printed, picture = io.StringIO(), io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as scratch,
        contextlib.chdir(scratch),
        contextlib.redirect_stdout(printed),
    ):
        runpy.run_path(str(script), run_name="__main__")
    if not plt.get_fignums():
        raise RuntimeError(f"{script.name} does not end in a figure.")
    plt.savefig(picture, format="png", dpi=110)
    plt.close("all")
    return printed.getvalue(), picture.getvalue()


def on_files(files, config):
    for script in sorted(Path(config.docs_dir, "gallery").glob("*.py")):
        printed, picture = run(script)
        source = script.read_text("utf-8")
        tree = ast.parse(source)
        title, _, text = ast.get_docstring(tree).partition("\n")
        code = "\n".join(source.splitlines()[tree.body[0].end_lineno :]).strip()
        page = [f"# {title.rstrip('.')}", text, f"![{title}]({script.stem}.png)"]
        page += [f"```python\n{code}\n```", f"[Download the script]({script.name}?download)"]
        page += [f"It prints:\n\n```text\n{printed}```"] * bool(printed)
        for suffix, content in {"md": "\n\n".join(page), "png": picture}.items():
            files.append(File.generated(config, f"gallery/{script.stem}.{suffix}", content=content))
    return files


def on_page_markdown(markdown, **context):
    """In a clone a link leads to the script, and on the site to its page."""
    return re.sub(r"(\(gallery/\w+)\.py\)", r"\1.md)", markdown)


if __name__ == "__main__":
    docs = Path(__file__).resolve().parents[1] / "docs"
    for image in docs.glob("images/*.png"):
        image.write_bytes(run(docs / "gallery" / f"{image.stem}.py")[1])
