"""Turn a messy table into a few rules that a person can read, trust and run in SQL."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from entrule.data.baskets import Baskets as Baskets
    from entrule.data.baskets_files import read_baskets as read_baskets
    from entrule.data.files.options import ReadOptions as ReadOptions
    from entrule.data.files.reading import read_table as read_table
    from entrule.errors import EntruleError as EntruleError
    from entrule.errors import EntruleWarning as EntruleWarning
    from entrule.learners.c45 import C45Classifier as C45Classifier
    from entrule.learners.c50 import C50Classifier as C50Classifier
    from entrule.learners.cart import CARTClassifier as CARTClassifier
    from entrule.learners.cart import CARTRegressor as CARTRegressor
    from entrule.learners.chaid import CHAIDClassifier as CHAIDClassifier
    from entrule.learners.fact import FACTClassifier as FACTClassifier
    from entrule.learners.genetic import GeneticTreeClassifier as GeneticTreeClassifier
    from entrule.learners.ible import IBLEClassifier as IBLEClassifier
    from entrule.learners.id3 import ID3Classifier as ID3Classifier
    from entrule.learners.incremental import IncrementalTreeClassifier as IncrementalTreeClassifier
    from entrule.learners.medgen import MedGenClassifier as MedGenClassifier
    from entrule.learners.optimal import OptimalTreeClassifier as OptimalTreeClassifier
    from entrule.learners.rule_set import RuleSetClassifier as RuleSetClassifier
    from entrule.learners.sipina import SipinaClassifier as SipinaClassifier
    from entrule.learners.sliq import SLIQClassifier as SLIQClassifier
    from entrule.learners.transformers import RoughSetReduct as RoughSetReduct
    from entrule.learners.transformers import TransitionFeatures as TransitionFeatures
    from entrule.learners.tree import TreeClassifier as TreeClassifier
    from entrule.measures.catalogue import list_measures as list_measures
    from entrule.measures.catalogue import measure as measure
    from entrule.measures.catalogue import register_measure as register_measure
    from entrule.measures.entropies import entropy as entropy
    from entrule.measures.entropies import gain as gain
    from entrule.measures.surprise import surprisingness as surprisingness
    from entrule.mining.exhaustive import association_rules as association_rules
    from entrule.mining.exhaustive import frequent_itemsets as frequent_itemsets
    from entrule.mining.itemsets import Itemsets as Itemsets
    from entrule.mining.itemsets import load_itemsets as load_itemsets
    from entrule.mining.neighbourhoods import neighbours as neighbours
    from entrule.mining.rules import Rules as Rules
    from entrule.mining.rules import load_rules as load_rules
    from entrule.mining.top import top_rules as top_rules
    from entrule.model import Model as Model
    from entrule.model import load as load
    from entrule.views.workbench.comparison import compare_measures as compare_measures
    from entrule.views.workbench.properties import check_measure as check_measure
    from entrule.views.workbench.sweeps import sweep_entropies as sweep_entropies
    from entrule.views.workbench.sweeps import sweep_measures as sweep_measures
    from entrule.workflow.comparing import compare as compare
    from entrule.workflow.fitting import fit as fit

# Names load on first use: scikit-learn and Numba take seconds to import, and many callers need neither.
_HOMES = {
    "EntruleError": "errors",
    "EntruleWarning": "errors",
    "C45Classifier": "learners.c45",
    "C50Classifier": "learners.c50",
    "CARTClassifier": "learners.cart",
    "CARTRegressor": "learners.cart",
    "SLIQClassifier": "learners.sliq",
    "OptimalTreeClassifier": "learners.optimal",
    "GeneticTreeClassifier": "learners.genetic",
    "IncrementalTreeClassifier": "learners.incremental",
    "entropy": "measures.entropies",
    "gain": "measures.entropies",
    "TreeClassifier": "learners.tree",
    "ReadOptions": "data.files.options",
    "read_table": "data.files.reading",
    "Model": "model",
    "load": "model",
    "fit": "workflow.fitting",
    "compare": "workflow.comparing",
    "RuleSetClassifier": "learners.rule_set",
    "measure": "measures.catalogue",
    "list_measures": "measures.catalogue",
    "register_measure": "measures.catalogue",
    "surprisingness": "measures.surprise",
    "compare_measures": "views.workbench.comparison",
    "check_measure": "views.workbench.properties",
    "sweep_measures": "views.workbench.sweeps",
    "sweep_entropies": "views.workbench.sweeps",
    "Baskets": "data.baskets",
    "read_baskets": "data.baskets_files",
    "frequent_itemsets": "mining.exhaustive",
    "association_rules": "mining.exhaustive",
    "top_rules": "mining.top",
    "neighbours": "mining.neighbourhoods",
    "Rules": "mining.rules",
    "load_rules": "mining.rules",
    "Itemsets": "mining.itemsets",
    "load_itemsets": "mining.itemsets",
    "ID3Classifier": "learners.id3",
    "CHAIDClassifier": "learners.chaid",
    "FACTClassifier": "learners.fact",
    "IBLEClassifier": "learners.ible",
    "MedGenClassifier": "learners.medgen",
    "SipinaClassifier": "learners.sipina",
    "RoughSetReduct": "learners.transformers",
    "TransitionFeatures": "learners.transformers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("entrule")
    if name not in _HOMES:
        raise AttributeError(f"module 'entrule' has no attribute {name!r}")
    return getattr(import_module(f"entrule.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted(_HOMES)
