"""Store the tables of the grammars, which importing this package has loaded."""

from fixers.grammar_tables import STORE, fresh_store

if __name__ == "__main__":
    STORE.write_text(fresh_store(), "utf-8")
