"""A user's own LangGraph application under control.

The application runs in a virtual World. Each task, and each coroutine or thread that a task spawns, is a
strand. A strand stops at gates: its start and finish, its sleeps, locks and queues, and its saves. When
nothing can run, a scheduler picks the gate to open, and perhaps a fault to strike there. An operator makes
the calls, gives the answers, and resumes after faults.

This module imports nothing, so that a schedule can be read without LangGraph.
"""
