"""Builds the kernels.

GENSIM_HMT_BOUNDSCHECK=1 turns Cython's bounds checks on, and GENSIM_HMT_SANITIZE=1 ASan and UBSan.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("GENSIM_HMT_BOUNDSCHECK") == "1"
SANITIZED = os.environ.get("GENSIM_HMT_SANITIZE") == "1"
SOURCES = Path("cython_ext")
PACKAGES = {
    "_coding": "text",
    "_contexts": "embedding",
    "_draws": "embedding",
    "_features": "facets",
    "_judging": "linking",
    "_linking": "linking",
    "_passes": "embedding",
    "_proposing": "linking",
    "_ranking": "facets",
    "_sparse": "common",
    "_tokens": "facets",
    **dict.fromkeys(["_matching", "_status", "_tagging", "_tries", "_units", "_words"], "text"),
    **dict.fromkeys(["_encoding", "_grams", "_pairs", "_scoring", "_search"], "terms"),
}

# No -march: simd.h compiles each instruction set by itself and chooses among them at run time.
# The rest let loops with sums and conditions be vectorised, without -ffast-math.
GNU_FLAGS = ["-O3", "-g0", "-fopenmp-simd", "-fno-trapping-math", "-fno-math-errno", "-fno-wrapv"]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-O1"] * SANITIZED

# Cython's own support code is compiled once, in this module, rather than in every kernel.
SHARED = "gensim_hmt.common._cython"
MODULES = {
    f"gensim_hmt.{PACKAGES[source.stem]}.{source.stem}": source.as_posix()
    for source in sorted(SOURCES.glob("*.pyx"))
} | {SHARED: "_cython.c"}

extensions = [
    Extension(
        name,
        [source],
        include_dirs=[str(SOURCES)],
        depends=[header.as_posix() for header in sorted(SOURCES.glob("*.h"))],
        extra_compile_args=[]
        if sys.platform == "win32"
        else GNU_FLAGS + ["-O1"] * CHECKED + SANITIZERS,
        extra_link_args=SANITIZERS,
    )
    for name, source in MODULES.items()
]

# Separate folders, so that neither build reuses the other's files.
build_folder = "build/checked" if CHECKED else "build/sanitized" if SANITIZED else "build/fast"
setup(
    ext_modules=cythonize(
        extensions,
        build_dir=build_folder,
        shared_utility_qualified_name=SHARED,
        include_path=[str(SOURCES)],
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={"build": {"build_base": build_folder, "parallel": os.cpu_count()}},
)
