"""Function words, which carry no topic and are never mentions: "will" is not Volition."""

_WORDS = """
    a about after all also am an and any are as at be because been before being between both but by
    can could did do does during each either for from had has have he her here his how however
    i if in into is it its may me might more most must my neither no nor not of on only or other our
    shall she should since so some such than that the their them then there therefore these they
    this those though through thus to until upon us very was we were what when where whereas whether
    which while who whom whose why will with within without would you your
    的 了 是 在 和 与 及 或 也 都 就 还 又 而 但 被 把 对 从 为 以 于 等 其 这 那 有 我 你 他 她 它
    吗 呢 吧 啊 着 很 会 可 可以 我们 他们 这个 那个 一个 什么 怎么 如果 因为 所以 但是 而且
    或者 以及
"""
STOP_WORDS = frozenset(_WORDS.split())
# Written so, they may name something, as in "hepatitis A" and "relapse of ALL".
# "I" is far more often the writer.
NAMES_IN_CAPITALS = frozenset({"A", "ALL", "AS", "IT", "US", "WHO"})
