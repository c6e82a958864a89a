"""Judging from the words around it whether an acronym means what the terminology says.

The weights are log odds. They are set by hand, so that one clear sign decides.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from gensim_hmt.text.common_words import is_common_word
from gensim_hmt.text.matching.phrasebook import split_list
from gensim_hmt.text.spelling import stems_of

# What notes and papers usually mean by these, where it is no illness.
_USUAL = """
    RA=room air, RA=right atrium, LA=left atrium, RV=right ventricle, LV=left ventricle,
    HR=heart rate, HR=hazard ratio, RR=respiratory rate, BP=blood pressure, EF=ejection fraction,
    MAP=mean arterial pressure, CVP=central venous pressure, NC=nasal cannula,
    PE=physical examination, CC=chief complaint, FH=family history, SH=social history,
    PMH=past medical history, HPI=present illness, ROS=review systems, VS=vital signs,
    NAD=no acute distress, CTA=clear auscultation, RRR=regular rate, MMM=moist mucous membranes,
    CV=cardiovascular, CVS=cardiovascular system, GI=gastrointestinal, GU=genitourinary,
    MSK=musculoskeletal, CNS=central nervous system, CN=cranial nerve, CSF=cerebrospinal fluid,
    ROM=range motion, LE=lower extremity, UE=upper extremity, BS=bowel sounds, MS=mental status,
    ED=emergency department, ER=emergency room, OR=operating room, ICU=intensive care,
    PCP=primary care, GP=general practitioner, PT=physical therapy, OT=occupational therapy,
    MD=doctor medicine, DO=doctor osteopathy, PA=physician assistant, NP=nurse practitioner,
    RN=registered nurse, RD=registered dietitian, DDS=dental surgery, EMS=emergency services,
    PO=oral, PR=rectal, IV=intravenous, IM=intramuscular, SC=subcutaneous, SQ=subcutaneous,
    SL=sublingual, NG=nasogastric, OD=once daily, BD=twice daily, BID=twice daily, QD=daily,
    TID=three times daily, HS=bedtime, PRN=needed, OS=left eye, OU=both eyes, AM=morning,
    PM=afternoon, MG=milligram, ML=milliliter, CM=centimeter, MM=millimeter, IU=international unit,
    CT=computed tomography, MR=magnetic resonance, US=ultrasound, PET=positron emission,
    AP=anteroposterior, CBC=blood count, BMP=metabolic panel, CMP=metabolic panel,
    ALT=alanine aminotransferase, AST=aspartate aminotransferase, ALP=alkaline phosphatase,
    CRP=reactive protein, HB=hemoglobin, NA=sodium, CO=cardiac output, UA=urinalysis,
    NS=normal saline, ASA=aspirin, ACE=angiotensin converting, ID=identifier, DC=discharge,
    LAD=left anterior descending, RCA=right coronary artery, MCA=middle cerebral artery,
    SD=standard deviation, SE=standard error, CI=confidence interval, GA=gestational age,
    S1=first heart sound, S2=second heart sound, BO=bowels open, MCV=corpuscular volume,
    HC=head circumference, BPD=biparietal diameter, MS=morphine sulfate, FL=femur length
"""
# Acronyms that often stand for each of several illnesses, with a piece of each name.
_SHARED = """
    CP=chest pain, CP=cerebral palsy, AS=aortic stenosis, AS=ankylosing spondylitis,
    MS=multiple sclerosis, MS=mitral stenosis, MR=mitral regurgitation, MR=mental retardation,
    PE=pulmonary embolism, PE=pleural effusion, AF=atrial fibrillation, DM=diabetes,
    ASD=atrial septal, ASD=autis, BPD=bronchopulmonary dysplasia, BPD=borderline personality,
    PD=parkinson, PD=personality disorder, AD=alzheimer, AD=atopic dermatitis, CD=crohn, CD=celiac,
    ARF=renal failure, ARF=respiratory failure, ARF=rheumatic fever, RAD=reactive airway,
    RAD=right axis, TGA=transposition, TGA=global amnesia, CHD=congenital heart, CHD=coronary,
    AR=aortic regurgitation, AR=allergic rhinitis, HD=huntington, HD=hodgkin, HD=hemodialysis,
    ED=erectile, ED=eating disorder, PID=pelvic inflammatory, PID=immunodeficiency, HT=hypertension
"""
_CONDITION = re.compile(
    r"""\b(?:disease|disorder|syndrome|deficiency|defect|failure|attack|infarction|infection|injury
    |cancer|tumou?r|neoplasm|palsy|stroke|arrest|accident|edema|embolism|hypertension|diabetes
    |regurgitation|fibrillation|insufficiency|dysfunction|malformation|abnormality|abnormal|pain
    |retardation|disability|aneurysm|h[ae]+morrhage|fever|gravis|obstruction|prolapse|thrombus)s?\b
    |\w(?:itis|[oae]sis|emia|omas?|pathy|trophy|plasia|uria|penia|cardia|axia|lepsy|enia)\b
    |[病症炎癌瘤]|综合征|衰竭|梗死|缺损|障碍|高血压""",
    re.VERBOSE | re.IGNORECASE,
)
_is_acronym = re.compile(r"(?=(?:.*[A-Z]){2}|[A-Z]\d)(?:[A-Za-z0-9-]{2,7}|[A-Z]+ \d+)").fullmatch
_MOLECULE = re.compile(
    r"""\b(?:\w{3,}(?<!dise)(?<!cre)(?<!rele)(?<!ph)ases?|gene|locus|protein|receptor|factor|enzyme)
    (?:[\ -](?:[A-Z]|\d+|[IVX]+))?\Z""",
    re.VERBOSE,
)
_MOLECULE_CLUE = re.compile("ase|gene|locus|protein|tor|enzyme")

_UNIT = r"(?:%|mg|mcg|g|ml|l|lpm|liters?|units?|iu|meq|tabs?|tablets?|puffs?|drops?)"
_ROUTE = r"(?:po|iv|im|sc|sq|prn|bid|tid|qid|qd|qhs|q\d+h|daily|nightly)\b"


def _before(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{pattern})\Z", re.VERBOSE | re.IGNORECASE)


def _after(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.VERBOSE | re.IGNORECASE)


_MEASURE_BEFORE = _before(
    rf"""\d\ ?{_UNIT}\ (?:(?:on|in|via|by)\ |\(|{_ROUTE}\ )? | \b(?:sats?|satting|s[ap]?o2|o2)\b
    [^.;,\n]{{0,16}}\b(?:on\ |\d\ )"""
)
_NUMBER_BEFORE = _before(r"(?<![\w.])\d[\d.:/]*\ ")
# But not a year, a stage or a time: "MI 2010", "CKD 3", "MI 10 years ago".
_MEASURE_AFTER = _after(
    rf"""\ ?(?:[:=<>]|of\ |was\ |is\ )?\ ?(?!(?:19|20)\d\d\b|[1-5][ab]?\b(?![./]\d|\ ?{_UNIT}\b))
    \d[\d./-]*+(?!\ ?(?:y|mo|w|d)[a-z]*\b|\ ?[年月天周]|\)|(?<=\ \d\.)\ )
    | \ {_ROUTE} | \ ?(?:\+/-|±)"""
)
_MOLECULE_AFTER = _after(
    r"""[\ -](?:genes?|locus|loci|alleles?|proteins?|m?RNAs?|cDNAs?|transcripts?|exons?|promoter
    |expression|activity|activities|enzymes?|receptors?|levels?|variants?|mutations?|mutants?
    |sequences?|coding|homologu?e?s?|kinase|binding|antibod(?:y|ies)|inhibitors?|concentrations?)\b
    | \ [cp]\.\w | \ ?(?:基因|蛋白|突变|水平|表达|抗体)"""
)
_MOLECULE_BEFORE = _before(
    r"""\b(?:(?:mutations?|variants?|deletions?|exons?\ \d+)\ (?:in|of|within)
    |(?:expression|activity|levels?)\ of|gene,?|protein|enzyme|mutant|wild-type|recombinant|serum
    |plasma|encod(?:es|ing))\ (?:the\ )?"""
)
_PERSON_BEFORE = re.compile(
    r"""(?: \b(?:Dr|DR|Mr|Mrs|Ms|Prof)\.?\ (?:[A-Z][\w.'-]*,?\ ){0,3}
    | (?i:\b(?:signed|dictated|seen|reviewed|referred)\ by|\b(?:signed|attending|author|cc):)
      \ (?:[A-Z][\w.'-]*,?\ ){1,4}
    | \b[A-Z]\.\ [A-Z][a-z]+,?\ )\Z""",
    re.VERBOSE,
)
_NAME_BEFORE = re.compile(r"\b[A-Z][a-z]+\ [A-Z][a-z]+,\ \Z")
_TITLES = split_list("MD, DO, PA, NP, RN, RD, PT, OT, MS, MA, BS, DDS, DMD, DPM, OD, MPH, CNS")
_TOWN_BEFORE = re.compile(r"\b(?:in|from|to|near|\d+ [^,\n]{3,30},) (?:[A-Z][a-z.]+ ?){1,3}, \Z")
_GENETICS = re.compile(r"\b(?:genes?|genetic|sequenc\w+|panel|exome|variants?|mutations?)\b")
_NAME_AFTER = re.compile(r"\.? [A-Z][a-z]+\b")
_LINE_START = re.compile(r"(?:\A|[\n\0.;])[\s*#•-]*\Z")
_LINE_END = re.compile(r" *(?:\n|\Z)")
_PLACE_BEFORE = _before(r"\b(?:to|in|from|at|via|by)\ (?:the\ )|\b(?:on|via|per|by)\ ")
_CONDITION_BEFORE = _before(
    r"""(?: \b(?:(?:history|hx|diagnosis|evidence|signs?|symptoms|risk|episodes?|cases?|forms?
    |onset|treatment|exacerbation|died|because)\ of|h/o|hx|s/p|r/o|with|without|has|had|have|for|no
    |his|her|their|my
    |denies|known|due\ to|rule\ out|suffers?\ from|develop(?:s|ed)?|show(?:s|ed)|reveal(?:s|ed)
    |mild|moderate|severe|acute|chronic|recurrent|prior|previous|old|new|small|large|possible
    |probable|suspected|likely|stable|active|early|advanced|familial|congenital|paroxysmal
    |seropositive|(?:un)?controlled|(?:type|stage)\ \w+)\ (?:an?\ )?
    | (?:患有?|诊断为?|考虑|合并|确诊为?|否认|既往有?|排除|提示|疑似|急性|慢性)\ ? )"""
)
_CONDITION_AFTER = _after(
    r"""[\ -](?:patients?|famil(?:y|ies)|flares?|exacerbations?|symptoms|cases?|phenotypes?|type
    |stage|carriers?|(?:was\ |is\ )?(?:diagnosed|treated|repaired|ruled|suspected|confirmed)|since
    |s/p|in\ (?:19|20)\d\d|(?:19|20)\d\d|(?:well[\ -])?controlled|stable|repair|closure)\b
    | \ ?(?:患者|病人|病史|史|发作|急性|术后|\d+余?年)"""
)
_DIAGNOSES_BEFORE = _before(
    r"""(?: \b(?:pmhx?|f?hx|fh|dx|ddx|history|diagnos[ie]s|problems?(?:\ list)?|comorbidities
    |assessment|impression|a/p)\ ?: | \b(?:history\ of|h/o|significant\ for) | 既往史|诊断 )
    (?:[^.:。\n\0]|\n(?!\n)|(?<=\d)\.)*"""
)
_DIAGNOSES_CLUE = re.compile("[:/史诊]| [oO][fF]| [fF][oO][rR]")  # which is far quicker to rule out

_REACH, _LIST_REACH = 48, 160
_PRIOR_BY_LENGTH = {2: 0.5, 3: 1.0}
_PRIOR_IF_LONGER = 2.5
# For an illness with two letters, or with a number as a gene has. It then needs some support.
_PRIOR_IF_WEAK = -0.7
_IF_USUAL, _IF_SHOUTED, _IF_SHOUTED_WORD, _IF_CUED = -1.5, -1.5, -6.0, 3.5
# What a known meaning that the terminology lacks weighs, beside a known one and another one.
_RIVAL_OF_KNOWN, _RIVAL_OF_OTHER = 0.7, 2.0
AGAINST = -7.0


class Surroundings(NamedTuple):
    log_odds: float  # that it means the concept
    is_molecule: bool = False  # the text treats it as a gene or a protein, and the concept is none

    @property
    def is_ruled_out(self) -> bool:
        """Whatever the rest of the text says."""
        return self.log_odds == AGAINST


def is_acronym(text: str) -> bool:
    return _is_acronym(text) is not None


def is_molecule(text: str) -> bool:
    """Whether it ends as the name of an enzyme, a gene or a protein does."""
    first = max(len(text) - _REACH, 0)
    has_clue = _MOLECULE_CLUE.search(text, first)
    return bool(has_clue and _MOLECULE.search(text, first)) and not is_condition(text)


def is_condition(text: str) -> bool:
    return _CONDITION.search(text) is not None


def _read_meanings(entries: str) -> dict[str, list[str]]:
    meanings: dict[str, list[str]] = {}
    for short, _, long in (entry.partition("=") for entry in split_list(entries)):
        meanings.setdefault(short, []).append(long)
    return meanings


_USUAL_MEANINGS, _SHARED_MEANINGS = _read_meanings(_USUAL), _read_meanings(_SHARED)


def weight_of_others(acronym: str, terms: Iterable[str]) -> float:
    """That of its known illnesses which are not among `terms`, if those weigh 1 together."""
    known = _SHARED_MEANINGS.get(acronym, [])
    written_out = " | ".join(term.lower() for term in terms if not is_acronym(term))
    n_lacking = sum(meaning not in written_out for meaning in known)
    weight = _RIVAL_OF_KNOWN if n_lacking < len(known) else _RIVAL_OF_OTHER
    return weight * n_lacking if written_out else 0.0


class Sense(NamedTuple):
    """What an acronym's concept is, as far as its terms tell."""

    is_condition: bool  # which has no value, dose or gene, as a test or a drug may
    has_rival: bool  # whether the acronym usually means something else

    @classmethod
    def of(cls, acronym: str, terms: Iterable[str]) -> "Sense":
        written_out = [term for term in terms if not is_acronym(term)]
        stems = [set(stems_of(term)) for term in written_out]
        usual = _USUAL_MEANINGS.get(acronym.upper(), [])
        is_usual = any(each.issuperset(stems_of(meaning)) for meaning in usual for each in stems)
        has_rival = bool(usual and written_out) and not is_usual
        return cls(any(map(is_condition, written_out)), has_rival)


def read_around(text: str, start: int, end: int, sense: Sense, enough: float) -> Surroundings:
    """For the acronym `text[start:end]`. Log odds that are `enough` get no further support."""
    first = max(start - _LIST_REACH - 1, 0)  # one more, which shows whether a word is cut
    return _read_window(text[first : end + _REACH], start - first, end - first, sense, enough)


@lru_cache(2**10)
def _read_window(text: str, start: int, end: int, sense: Sense, enough: float) -> Surroundings:
    """An acronym's meanings often have one sense, and notes repeat their templates."""
    acronym = text[start:end]
    before = text[max(start - _REACH, 0) : start].rpartition("\0")[2]
    after = text[end : end + _REACH].partition("\0")[0]
    is_weak = sense.is_condition and (len(acronym) < 3 or acronym[-1].isdigit())
    log_odds = _PRIOR_IF_WEAK if is_weak else _PRIOR_BY_LENGTH.get(len(acronym), _PRIOR_IF_LONGER)
    log_odds += _IF_USUAL * sense.has_rival
    if sense.is_condition and _is_gene(acronym, before, after):
        return Surroundings(AGAINST, is_molecule=True)
    is_state = sense.is_condition and len(acronym) == 2 and _TOWN_BEFORE.search(before)
    if is_state or _is_title(acronym, before, after):
        return Surroundings(AGAINST)
    if (sense.is_condition or sense.has_rival) and _is_notation(acronym, before, after, sense):
        return Surroundings(AGAINST)
    if _is_shouted(before, after):
        log_odds += _IF_SHOUTED_WORD if is_common_word(acronym.lower()) else _IF_SHOUTED
    if log_odds >= enough:
        return Surroundings(log_odds)
    is_cued = _CONDITION_BEFORE.search(before) or _CONDITION_AFTER.match(after)
    is_alone = _LINE_END.match(after) and _LINE_START.search(before)
    if is_cued or is_alone or _is_among_diagnoses(text, start):
        log_odds += _IF_CUED
    return Surroundings(log_odds)


def _is_among_diagnoses(text: str, start: int) -> bool:
    first = max(start - _LIST_REACH, 0)
    has_clue = _DIAGNOSES_CLUE.search(text, first, start)
    return bool(has_clue and _DIAGNOSES_BEFORE.search(text, first, start))


def _is_gene(acronym: str, before: str, after: str) -> bool:
    if _MOLECULE_AFTER.match(after) or _MOLECULE_BEFORE.search(before):
        return True
    sentence = before.rpartition(". ")[2] + after.partition(". ")[0]
    is_in_genetics = acronym[-1].isdigit() and _GENETICS.search(sentence)
    return bool(is_in_genetics) and not _CONDITION_AFTER.match(after)


def _is_title(acronym: str, before: str, after: str) -> bool:
    """As in "Jane Roe, MD" and "MS Roe"."""
    if acronym in ("MR", "MS", "DR") and _NAME_AFTER.match(after) and not after.startswith("."):
        return True
    return acronym in _TITLES and bool(_PERSON_BEFORE.search(before) or _NAME_BEFORE.search(before))


def _is_notation(acronym: str, before: str, after: str, sense: Sense) -> bool:
    """Whether it is part of a reading or a dose, or is a heading or a place."""
    letters = acronym.partition(" ")[0]
    after = acronym.removeprefix(letters) + after
    is_short = len(letters) < 3 or sense.has_rival
    if is_short and (_MEASURE_BEFORE.search(before) or _MEASURE_AFTER.match(after)):
        return not _CONDITION_BEFORE.search(before)
    if not sense.has_rival or _CONDITION_AFTER.match(after):
        return False
    is_heading = after.startswith(":") and _LINE_START.search(before)
    is_numbered = _NUMBER_BEFORE.search(before) and not before.endswith(". ")
    return bool(is_heading or is_numbered or _PLACE_BEFORE.search(before))


def _is_shouted(before: str, after: str) -> bool:
    """Whether it stands in running text in capitals, rather than in a list of acronyms."""
    words = before.rpartition("\n")[2].split()[-2:] + after.partition("\n")[0].split()[:2]
    is_beside_word = before[-2:-1].isalpha() or (after[1:2].isalpha() and after[0] == " ")
    return is_beside_word and " ".join(words).isupper()
