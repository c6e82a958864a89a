"""Time `kb convert` on a generated UMLS release and a generated MeSH file."""

from shared import report, run_measured  # isort: skip

import argparse
import tempfile
from pathlib import Path

LANGUAGES = ("ENG", "SPA", "FRE", "ENG", "JPN")


def write_umls(folder: Path, n_rows: int) -> None:
    """Five rows a concept, two of them English. One concept in ten is from MSH."""
    with (folder / "MRCONSO.RRF").open("w") as rows:
        for n in range(n_rows):
            source = "OTHER" if n // 5 % 10 else "MSH"
            rows.write(
                f"C{n // 5:07}|{LANGUAGES[n % 5]}|P|L{n}|PF|S{n}|Y|A{n}||M{n}|D{n}|{source}|PT|{n}|"
                f"made-up finding number {n}|0|N|256|\n"
            )
    with (folder / "MRSTY.RRF").open("w") as types, (folder / "MRREL.RRF").open("w") as links:
        for n in range(n_rows // 5):
            types.write(f"C{n:07}|T{n % 100:03}|A1|Type {n % 100}|AT{n}|256|\n")
            links.write(f"C{n:07}|A1|AUI|PAR|C{n // 100 * 10:07}|A2|AUI||R{n}||MSH|MSH|||N||\n")


def write_mesh(path: Path, n_bytes: int) -> None:
    """As in MeSH, most of a record is qualifiers, which are not kept."""
    qualifier = (
        "<AllowableQualifier><QualifierReferredTo><QualifierUI>Q000008</QualifierUI>"
        "<QualifierName><String>dosage</String></QualifierName></QualifierReferredTo>"
        "<Abbreviation>AD</Abbreviation></AllowableQualifier>\n"
    )
    with path.open("w") as file:
        size, n = file.write('<?xml version="1.0"?>\n<DescriptorRecordSet>\n'), 0
        while size < n_bytes:
            terms = "".join(f"<Term><String>name {n} {k}</String></Term>" for k in range(8))
            size += file.write(
                f"<DescriptorRecord><DescriptorUI>D{n:06}</DescriptorUI><DescriptorName><String>"
                f"name {n} 0</String></DescriptorName><AllowableQualifiersList>{qualifier * 45}"
                f"</AllowableQualifiersList><TreeNumberList><TreeNumber>C01.{n // 1000:03}."
                f"{n % 1000:03}</TreeNumber></TreeNumberList><ConceptList><Concept><TermList>"
                f"{terms}</TermList></Concept></ConceptList></DescriptorRecord>\n"
            )
            n += 1
        file.write("</DescriptorRecordSet>\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000, help="of the UMLS release")
    parser.add_argument("--bytes", type=int, default=300_000_000, help="of the MeSH file")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        write_umls(folder := Path(name), args.rows)
        write_mesh(folder / "desc.xml", args.bytes)
        for label, *arguments in (
            ("UMLS", folder),
            ("UMLS, one source", folder, "--sources", "MSH"),
            ("MeSH", folder / "desc.xml"),
        ):
            report(label, **run_measured("kb", "convert", *arguments, "-o", f"{name}-kb.tsv"))
            Path(f"{name}-kb.tsv").unlink()
