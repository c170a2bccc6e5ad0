"""fissix's grammar, widened to cover Python 2.7 to 3.14."""

from pathlib import Path
from typing import Any

from fissix import pygram, pytree
from fissix.pgen2 import grammar, pgen, token

from fixers.grammar_tables import tables

# A rule here replaces the stock rule of the same name. 'soft_*' are labels that only look-ahead hands out.
RULES = """
decorator: ('@' dotted_name ['(' [arglist] ')'] | 'soft_at' namedexpr_test) NEWLINE
funcdef: 'def' NAME [typeparams] parameters ['->' test] ':' suite
classdef: 'class' NAME [typeparams] ['(' [arglist] ')'] ':' suite
typeparams: '[' typeparam (',' typeparam)* [','] ']'
typeparam: ['*' | '**'] NAME [':' test] ['=' (test | star_expr)]
type_stmt: 'soft_type' NAME [typeparams] '=' test
typedargslist: (tfpdef ['=' test] | '/' | '*' [tname] | '**' tname) (',' (tfpdef ['=' test] | '/' | '*' [tname] | '**' tname))* [',']
varargslist: (vfpdef ['=' test] | '/' | '*' [vname] | '**' vname) (',' (vfpdef ['=' test] | '/' | '*' [vname] | '**' vname))* [',']
tname: NAME [':' (test | star_expr)]
small_stmt: expr_stmt | print_stmt | del_stmt | pass_stmt | flow_stmt | import_stmt | global_stmt | exec_stmt | assert_stmt | type_stmt
compound_stmt: if_stmt | while_stmt | for_stmt | try_stmt | with_stmt | funcdef | classdef | decorated | async_stmt | match_stmt
annassign: ':' test ['=' (yield_expr | testlist_star_expr)]
testlist: (test | star_expr) (',' (test | star_expr))* [',']
with_stmt: 'with' ('soft_paren' with_item (',' with_item)* [','] ')' | with_item (',' with_item)*) ':' suite
except_clause: 'except' ['*'] [test (',' test)* ['as' test]]
subscript: test [':=' test] | [test] ':' [test] [sliceop] | '*' test
dictsetmaker: (test [':' test | ':=' test] | '**' expr | star_expr) (comp_for | (',' (test [':' test | ':=' test] | '**' expr | star_expr))* [','])
argument: test [':=' test] [comp_for] | test '=' test | '**' test | '*' test
match_stmt: 'soft_match' subject_expr ':' NEWLINE INDENT case_block+ DEDENT
subject_expr: (namedexpr_test | star_expr) (',' (namedexpr_test | star_expr))* [',']
case_block: 'soft_case' exprlist ['if' namedexpr_test] ':' suite
"""  # noqa: E501


class _StableNumbers(pgen.ParserGenerator):
    """Number the stock symbols as fissix does and append the new ones, so that fissix's patterns keep working."""

    def make_grammar(self) -> Any:
        made = pgen.PgenGrammar()
        made.symbol2number = dict(pygram.python_grammar.symbol2number)
        for name in sorted(self.dfas):
            made.symbol2number.setdefault(name, 256 + len(made.symbol2number))
        made.number2symbol = {number: name for name, number in made.symbol2number.items()}
        for number, name in sorted(made.number2symbol.items()):
            index = {id(state): i for i, state in enumerate(self.dfas[name])}
            states = [
                [(self.make_label(made, label), index[id(to)]) for label, to in sorted(state.arcs.items())]
                + ([(0, i)] if state.isfinal else [])
                for i, state in enumerate(self.dfas[name])
            ]
            made.states.append(states)
            made.dfas[number] = (states, self.make_first(made, name))
        return made


def _build() -> Any:
    made = tables(Path(pygram.__file__).with_name("Grammar.txt").read_text("utf-8").rstrip() + RULES, _StableNumbers)
    for name, number in made.symbol2number.items():
        setattr(pygram.python_symbols, name, number)  # lets patterns name the new rules
    pytree._type_reprs.clear()
    return made


GRAMMAR = _build()
SYMBOL: dict[int, str] = GRAMMAR.number2symbol
LABEL: dict[int, int] = GRAMMAR.tokens

SOFT: dict[str, int] = {
    word: label
    for word, label in GRAMMAR.keywords.items()
    if word.startswith("soft_") or word in ("print", "exec", "nonlocal")
}
KEYWORDS: dict[str, int] = {word: label for word, label in GRAMMAR.keywords.items() if word not in SOFT}

FIXED: dict[str, tuple[int, int]] = {word: (token.NAME, label) for word, label in KEYWORDS.items()}
"""Token type and grammar label of each keyword and operator."""
FIXED.update({text: (kind, LABEL[kind]) for text, kind in grammar.opmap.items() if kind in LABEL})
