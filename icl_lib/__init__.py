"""What linear attention learns in context from nonlinear teachers: theory and simulation.

To read the code beside the book, take these files in order:

1. `links.py`: the teacher's link f.
2. `hermite.py`: its expansion, and the split of its energy into signal and residual.
3. `theory/risk.py`: the paper's result, in `equivalent_linear_teacher`, and the risk that follows.
4. `simulation/prompts.py`: prompts, and the summaries (u, s) through which attention sees them.
5. `simulation/experiment.py`: `simulate`, which pretrains and tests at a finite d.

Files whose names start with an underscore hold argument checks and numerical methods, and can wait.
The public interface is `__all__`, here and in the submodules that the API reference lists.
Importing this package loads neither Matplotlib nor widgets.
"""

from icl_lib.covariance import effective_rank, low_rank_covariance, power_law_covariance
from icl_lib.errors import ConvergenceError, TheoryWarning
from icl_lib.hermite import (
    Energies,
    effective_noise,
    hermite_coefficients,
    hermite_mixture,
    hermite_polynomials,
    link_energies,
)
from icl_lib.inputs import InputReport, describe_inputs
from icl_lib.links import LINK_NAMES, Link, RandomLink, as_link, random_link
from icl_lib.moments import LabelMoments, context_moments, label_moments
from icl_lib.simulation.assessment import Assessment, assess
from icl_lib.simulation.experiment import Simulation, pretrain, simulate
from icl_lib.simulation.predictor import Predictor, attention_prediction
from icl_lib.simulation.prompts import Prompts, Summaries, sample_prompts
from icl_lib.simulation.risk import Estimate, fresh_task_risk, monte_carlo_risk, task_risk
from icl_lib.simulation.sampler import sample_summaries
from icl_lib.simulation.solver import fit
from icl_lib.simulation.sweeps import Sweep, SweepPoint, read_sweep, sweep
from icl_lib.simulation.tasks import assign_tasks, sample_tasks
from icl_lib.theory.finite_size import finite_size_risk
from icl_lib.theory.learners import learner_correlation, learner_risk
from icl_lib.theory.limits import critical_diversity, error_floor, no_signal_risk
from icl_lib.theory.planning import Requirement, best_ridge, context_needed, prompts_needed
from icl_lib.theory.readout import index_correlation, readout_risk
from icl_lib.theory.risk import (
    in_distribution_risk,
    linear_risk,
    nonlinear_risk,
    renormalised_ridge,
)

__all__ = [
    "LINK_NAMES",
    "Assessment",
    "ConvergenceError",
    "Energies",
    "Estimate",
    "InputReport",
    "LabelMoments",
    "Link",
    "Predictor",
    "Prompts",
    "RandomLink",
    "Requirement",
    "Simulation",
    "Summaries",
    "Sweep",
    "SweepPoint",
    "TheoryWarning",
    "as_link",
    "assess",
    "assign_tasks",
    "attention_prediction",
    "best_ridge",
    "context_moments",
    "context_needed",
    "critical_diversity",
    "describe_inputs",
    "effective_noise",
    "effective_rank",
    "error_floor",
    "finite_size_risk",
    "fit",
    "fresh_task_risk",
    "hermite_coefficients",
    "hermite_mixture",
    "hermite_polynomials",
    "in_distribution_risk",
    "index_correlation",
    "label_moments",
    "learner_correlation",
    "learner_risk",
    "linear_risk",
    "link_energies",
    "low_rank_covariance",
    "monte_carlo_risk",
    "no_signal_risk",
    "nonlinear_risk",
    "power_law_covariance",
    "pretrain",
    "prompts_needed",
    "random_link",
    "read_sweep",
    "readout_risk",
    "renormalised_ridge",
    "sample_prompts",
    "sample_summaries",
    "sample_tasks",
    "simulate",
    "sweep",
    "task_risk",
]
