"""The works that a methods paragraph may cite, by the words in which it cites them."""

REFERENCES = {
    "Altschul et al. 1997": "Gapped BLAST and PSI-BLAST. Nucleic Acids Research 25:3389.",
    "Armano and Tamponi": "Exploiting Correlation-based Metrics to Assess Encoding Techniques.",
    "Atchley et al. 2005": "Solving the protein sequence metric problem. PNAS 102:6395.",
    "Demšar 2006": "Statistical comparisons of classifiers over multiple data sets. JMLR 7:1.",
    "Guo et al. 2017": "On calibration of modern neural networks. ICML.",
    "Holm 1979": "A simple sequentially rejective multiple test procedure. Scandinavian J. Statistics 6:65.",
    "Kabsch and Sander 1983": "Dictionary of protein secondary structure. Biopolymers 22:2577.",
    "Kawashima et al. 2008": "AAindex: amino acid index database. Nucleic Acids Research 36:D202.",
    "Kidera et al. 1985": "Statistical analysis of the physical properties of the 20 naturally occurring "
    "amino acids. Journal of Protein Chemistry 4:23.",
    "Liang et al. 2025": "A data representation method using distance correlation. Frontiers of Computer "
    "Science 19(1).",
    "Lin et al. 2023": "Evolutionary-scale prediction of atomic-level protein structure with a language "
    "model. Science 379:1123.",
    "Liu and Wang 2018": "SOV_refine. Source Code for Biology and Medicine 13:1.",
    "Loshchilov and Hutter 2019": "Decoupled weight decay regularization. ICLR.",
    "Rost et al. 1994": "Redefining the goals of protein secondary structure prediction. JMB 235:13.",
    "Steinegger and Söding 2017": "MMseqs2 enables sensitive protein sequence searching for the analysis of "
    "massive data sets. Nature Biotechnology 35:1026.",
    "Zemla et al. 1999": "A modified definition of Sov. Proteins 34:220.",
}


def cited_in(text: str) -> list[str]:
    return [f"{citation}. {work}" for citation, work in REFERENCES.items() if citation in text]
