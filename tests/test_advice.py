"""A command's messages name options that it has, and no Python arguments."""

import ast
import re
from pathlib import Path

import click
import pytest
from click.testing import CliRunner
from toy import SENTENCES

import gensim_hmt
from gensim_hmt.cli import main
from gensim_hmt.cli.advice import Advice

PACKAGE = Path(gensim_hmt.__file__).parent
# No command can provoke the messages that name these.
PYTHON_ONLY = {"config", "corpus_file", "hs", "max_final_vocab", "update"}
NO_MESSAGES = {"linking/wording.py", "evaluation/report.py", "evaluation/methods.py"}
NO_MESSAGES |= {"facets/doc2vec/advice.py"}  # it answers only calls from Python


def run(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False).stderr


def commands(command=main, words=()):
    if not isinstance(command, click.Group):
        yield words, {name for option in command.params for name in option.opts}
    for name, each in getattr(command, "commands", {}).items():
        yield from commands(each, (*words, name))


def messages():
    """The library's sentences, with X for each value."""
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if name.startswith(("cli/", "web/")) or name in NO_MESSAGES:
            continue
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped |= {part for n in nodes if isinstance(n, ast.JoinedStr) for part in n.values}
        for node in set(nodes) - skipped:
            parts = node.values if isinstance(node, ast.JoinedStr) else [node]
            text = "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in parts)
            if " " in text and "<" not in text and text.endswith("."):
                yield text


def test_every_message_suits_every_command():
    texts = list(messages())
    assert len(texts) > 200
    for words, options in commands():
        advice = Advice.of(main, words)
        for text in texts:
            shown = advice.reword(text)
            assert set(re.findall(r"(?<![\w-])([a-z_]+)=", shown)) <= PYTHON_ONLY, (words, shown)
            added = set(re.findall("--[a-z-]+", shown)) - set(re.findall("--[a-z-]+", text))
            assert added <= options, (words, shown)


@pytest.mark.parametrize(
    ("command", "message", "shown"),
    [
        ("train", "It died. Give workers=1.", "It died. Give --workers=1."),
        ("kb grow", "It died. Give workers=1. Or wait.", "It died. Or wait."),
        ("train", "Lower min_count, or alpha.", "Lower --min-count, or alpha."),
        ("train", "Bad. If so, give encoding=.", "Bad. If so, give --encoding."),
        ("similar", "None reached min_count=5.", "None reached min count 5."),
        ("facets index", "word_vectors is empty.", "--vectors is empty."),
        ("link fit", "No. Give skip_unknown=True.", "No. Give --skip-unknown."),
        ("kb check", "Use columns={'term': 'A b'}.", "Use --columns term='A b'."),
        ("train", "It's not 'a. B seed=1' or \"min_count\".", None),
        ("train seed=1", "seed=1: see x/seed=2/min_count or min_count.txt.", None),
    ],
)
def test_rewording(command, message, shown):
    assert Advice.of(main, command.split()).reword(message) == (shown or message)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("\n".join(map(" ".join, SENTENCES)), "utf-8")
    return tmp_path


def test_a_terminologys_options_are_those_of_kb_convert(folder):
    # `kb align` has a --format too, but for its output.
    Path("odd.csv").write_text("a,b,c\n1,2,3\n")
    refused = run("kb align odd.csv odd.csv -o out.tsv")
    assert "--columns" in refused
    assert refused.count("`kb convert` takes these options") == 1
    assert "kb convert" not in run("kb check odd.csv")

    Path("wide.csv").write_text("term,colour\ndrug0,red\ndrug1,blue\n")
    warned = run("train text.txt --kb wide.csv -o m --epochs 1")
    assert re.search("Warning: .*--columns\\..*`kb convert` takes", warned)


def test_a_setting_is_named_as_its_option(folder):
    assert "--vector-size must be" in run("train text.txt -o m --vector-size 0")
    assert "--sample=0 or --min-count=1" in run("train text.txt -o m --sample 1e-15")
