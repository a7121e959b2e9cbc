"""Experiments at finite d: tasks, prompts, the fit, its risk, and sweeps over settings."""
