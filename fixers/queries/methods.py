"""What a tensor's methods keep of their receiver."""

_TABLE = {
    "view view_as reshape squeeze unsqueeze flatten": "memory dtype values order",
    "t T transpose permute expand expand_as": "memory dtype values order",
    "contiguous cpu cuda": "itself memory dtype values order",
    "clone repeat": "dtype values order",
    "to type type_as float double half": "itself memory values order",
    "astype": "values order",
    "long int byte detach data": "memory order",
    "narrow select chunk split unbind": "memory",
}


def _keeping(what: str) -> frozenset[str]:
    return frozenset(name for names, kept in _TABLE.items() if what in kept.split() for name in names.split())


MAY_RETURN_ITSELF = _keeping("itself")
MAY_SHARE_MEMORY = _keeping("memory")
KEEP_DTYPE = _keeping("dtype")
"""They only rearrange or move the elements."""
KEEP_VALUES = _keeping("values")
KEEP_ORDER = _keeping("order")
"""Equal elements stay equal, a mask stays a mask, and no sign changes. Fractions may be lost."""
