#!/usr/bin/env python3
"""Runs the acceptance cases. From the project's root: tests/acceptance/run.py --help. Needs NumPy."""

import cases_errors
import cases_files
import cases_language
import cases_lowlevel
import cases_strategies
import cases_workloads
import harness

GROUPS = [cases_language, cases_lowlevel, cases_strategies, cases_errors, cases_files, cases_workloads]
harness.main([case for group in GROUPS for case in group.CASES])
