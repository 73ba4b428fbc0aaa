import numpy as np

from docc_testing import agree, natively

DNA = b"ACGTTGCAATGCCGTA" * 5


def test_indexing_slicing_comparing_and_keys():
    def codons(dna, start):
        counts, found = {}, 0
        for k in range(start, len(dna) - 2):
            word = dna[k : k + 3]
            counts[word] = counts.get(word, 0) + 1
            found += (word == b"ATG") + 2 * (word < dna[:3]) + 4 * (dna[k] in b"GC") + 8 * (b"TT" in word)
        return counts, found, sum(dna), dna[::-1], dna[:2] * 2 + b"!"

    natively(codons, DNA, 1, then=[(b"AC", 0), (b"", 0)])


def test_making_and_joining():
    def shifted(dna, by):
        moved = bytes(code + by for code in dna)
        return b"-".join([moved[k : k + 7] for k in range(0, len(moved), 7)]), b"ACGT"[by % 4]

    agree(shifted, DNA, 1, then=[(DNA, 250)], raises=ValueError)


def test_what_only_python_does_with_bytes():
    agree(lambda n: b"".join([np.arange(2, dtype=np.int16) + k for k in range(n)]), 2, may_run_in_python=True)
    agree(lambda b: (int(b[1:]), float(b[1:])), b"x23", may_run_in_python=True)
