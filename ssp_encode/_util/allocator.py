"""Keeping freed memory in the process, for work that frees and allocates large arrays all the time."""

import ctypes
import platform

_TRIM_THRESHOLD = -1  # mallopt's names, from malloc.h
_MMAP_THRESHOLD = -3


def keep_freed_memory() -> None:
    """Let glibc keep up to 512 MB. By default it hands them back, and then faults each page in again."""
    if platform.libc_ver()[0] == "glibc":
        library = ctypes.CDLL(None)
        library.mallopt(_MMAP_THRESHOLD, 32 << 20)  # the most that older versions take
        library.mallopt(_TRIM_THRESHOLD, 512 << 20)


def return_freed_memory() -> None:
    """Hand back what glibc has kept, with the gaps between live arrays, which add up over a long run."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
