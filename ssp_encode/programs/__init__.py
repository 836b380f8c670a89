"""What drives the outside programs: psiblast, mkdssp, mmseqs and language models."""
