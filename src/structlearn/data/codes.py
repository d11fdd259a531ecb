"""An output is one code for each site, such as a token."""

LABEL_BITS = 14
LABEL_MASK = (1 << LABEL_BITS) - 1
"""The low bits of a site's code are its label. A structure may keep more above them."""
