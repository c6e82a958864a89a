"""Run a page's code in the present folder. As a script, write the real output into the pages.

A `python` block is executed, and so is each line of an `sh` block that starts with gensim-hmt,
except `serve`. A `text` block straight after either shows what it printed.
"""

import io
import re
import shlex
import sys
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

from click.testing import CliRunner

from gensim_hmt.cli import main

BLOCK = re.compile(
    r"^```(?P<language>python|sh)\n(?P<code>(?:(?!```).*\n)*)```\n"
    r"(?:\n```text\n(?P<shown>(?:(?!```).*\n)*)```\n)?",
    re.MULTILINE,
)


def run_page(text):
    """Each block, with what it printed."""
    names = {}
    for block in BLOCK.finditer(text):
        with redirect_stdout(printed := io.StringIO()):
            if block["language"] == "python":
                exec(block["code"], names)
            else:
                for line in block["code"].replace("\\\n", "").splitlines():
                    print(run_command(line), end="")
        yield block, printed.getvalue()


def run_command(line):
    words = shlex.split(line, comments=True)
    if words[:1] != ["gensim-hmt"] or words[1] == "serve":
        return ""
    result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
    assert result.exit_code == 0, f"{line}: {result.output}"
    return result.stdout


def refresh(path):
    text = path.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        blocks = list(run_page(text))
    for block, printed in reversed(blocks):
        if block["shown"] is not None:
            text = text[: block.start("shown")] + printed + text[block.end("shown") :]
    path.write_text(text, "utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        refresh(Path(name))
