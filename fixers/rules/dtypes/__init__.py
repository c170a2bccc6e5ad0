"""Integer division, promotion, typed constructors and tests of type."""
