"""`sideman bench`: timings, each beside its baseline from the same run."""
