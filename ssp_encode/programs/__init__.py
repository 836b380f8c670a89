"""Outside programs: psiblast, mkdssp, mmseqs and protein language models."""
