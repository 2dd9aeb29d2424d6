"""CLKD-IMRD: a contrastive teacher, and a distilled student for each set of evidence."""
