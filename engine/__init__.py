"""The reference Pregel engine. It has no I/O, threads, clock or randomness.

A run is a series of supersteps. Each has three phases:

1. Plan (`planning`): find the nodes whose trigger channels hold something new, and the Sends.
2. Execute (`runner`): run those tasks side by side. They read the state as the step began, and
   their writes are only recorded.
3. Update (`writes`): apply all the writes to the channels in a fixed order, and save a checkpoint.

`loop` repeats that until nothing is planned. To learn it, read `channels`, `checkpoint`, `graph`,
then the three above, then `loop`.
"""
