"""What the panel commands write."""

from relspace_cli.reports.glossary.entries import Outputs, Sheet, flag, number, share, text
from relspace_cli.reports.glossary.shared import ROW

_ANTIGEN = {"antigen": text("The antigen.")}
_GROUP = {"group": text("The clinical group.")}
_PROTOCOL = {
    "paper_protocol_accuracy": share(
        "The paper's figure: leave-one-out accuracy on the rows that chose the model. It is high "
        "on noise too, so it is no estimate."
    )
}
_BALANCED = {
    "balanced_accuracy": share(
        "The share of each group's held-out rows that is found, averaged over the groups."
    )
}
_ACCURACY = {"accuracy": share("The share of held-out rows that is right.")}
_METHOD = {"method": text("The relational classifier, or a baseline on the same folds.")}

_FOLDS = Sheet(
    "What each fold learned, which shows how stable the antigens and codes are.",
    {
        "fold": number("The fold, counted from 1."),
        "rows": number("The rows that it held out."),
        **_ACCURACY,
        "antigens": text("The antigens that it used."),
        "code_<name>": text("That code's antigens, most significant bit first."),
    },
)
_NULL = Sheet(
    "The whole pipeline again, with groups shuffled between subjects.",
    {
        "shuffle": number("The shuffle, counted from 1."),
        **_BALANCED,
        "as_good": flag("It counts against the real result."),
    },
)
_NULL_FIGURE = "Held-out balanced accuracy with the real groups, against that of each shuffle."
_MODEL = "The classifier learned from all rows, for `predict`."

ANTIGENS = Outputs(
    "select-antigens",
    {
        "antigens.json": "The `verdict`; the `selected` antigens, best first; those that are "
        "`significant`; their `scores`; Otsu's `threshold`; and the `ideal_accuracy`."
    },
    {
        "antigens.csv": Sheet(
            "Each antigen, by falling Σ*. Some are selected even from noise, so judge by "
            "`p_adjusted`.",
            {
                **_ANTIGEN,
                "selected": flag("It is a principal antigen."),
                "sigma_star": number(
                    "Σ*: the widest gap between a group's share of positive rows and everyone's."
                ),
                "p_value": number("Its own p, from shuffling groups between subjects."),
                "p_adjusted": number("That p, adjusted for all the antigens tested."),
                "selection_rate": share("The share of resamples of subjects that select it."),
                "cutoff": number("Readings above this are positive; 0.5 for calls."),
                "missing": number("Its missing readings."),
                "imputed_call": number("The call that missing readings took."),
                "mean": share("The share of all rows that is positive."),
                "mean_<group>": share("The share of that group's rows that is positive."),
                "significance_<group>": share(
                    "The paper's significance: the highest level whose binomial interval leaves "
                    "out the group's count. It is not adjusted, and treats rows as independent."
                ),
            },
        ),
        "antigen-intervals.csv": Sheet(
            "The paper's binomial intervals, for each antigen, group and level.",
            {
                **_ANTIGEN,
                **_GROUP,
                "rows": number("The group's rows."),
                "positives": number("Those that are positive."),
                "level": share("The level asked for."),
                **dict.fromkeys(("low", "high"), number("The interval's ends, in rows.")),
                "mass": share("The probability that the interval holds."),
                "outside": flag("`positives` is outside the interval."),
            },
        ),
        "antigen-significance.csv": Sheet(
            "The antigens outside their binomial interval. It is not adjusted for their number.",
            {
                "level": share("The interval's level, from 0.5 to 0.99."),
                **_GROUP,
                "antigens": text("The antigens outside it."),
            },
        ),
        "antigen-frequency.csv": Sheet(
            "The selected antigens from least to most often positive.",
            {
                "group": text("The clinical group, or `(all)`."),
                "rank": number("1 is the least often positive."),
                **_ANTIGEN,
                "frequency": share("The share of the group's rows that is positive."),
            },
        ),
    },
    {
        "sigma-star": "The antigens by Σ*, with those that differ by more than chance marked.",
        "group-means": "The share of each group that is positive for each antigen.",
        "binomial-interval": "The paper's 90% interval for the best antigen. It is not adjusted.",
        "heat-map": "Each row's calls.",
        "projections": "Each row, by PCA and by LDA.",
    },
)

CODES = Outputs(
    "encode",
    {"codes.json": "The `codes`, and whether they were `derived` from frequency order."},
    {
        "codes.csv": Sheet(
            "Every data row, in order. Spreadsheets round values of more than 15 digits, so import "
            "long codes as text.",
            {"<code>": number("The row's value in that code; empty if it is not analysed.")},
        ),
        "pairs.csv": Sheet(
            "The points of the relational space.",
            {
                "pairing": text("How values were paired: `sorted`, `random` or `self`."),
                **_GROUP,
                "value_<code>": number("The point's coordinate in that code."),
                "row_<code>": number("The data row that gave it."),
            },
        ),
    },
    {
        "relational-space": "The three pairings in the first two codes. A larger mark stands for "
        "several points."
    },
)

CLASSIFICATION = Outputs(
    "relational-classify",
    {
        "classification.json": "The `verdict`, the held-out accuracies, the `p_value`, the "
        "`baselines`, and the `antigens` and `codes` learned from all rows.",
        "classifier.json": _MODEL,
    },
    {
        "classification.csv": Sheet(
            "Each method on held-out subjects.",
            {
                **_METHOD,
                **_ACCURACY,
                **_BALANCED,
                **dict.fromkeys(
                    ("ci_low", "ci_high"), share("The 95% interval of `balanced_accuracy`.")
                ),
                **dict.fromkeys(
                    ("lead_low", "lead_high"),
                    share("The 95% interval of the relational classifier's lead over this method."),
                ),
            },
        ),
        "predictions.csv": Sheet(
            "Each analysed row, as it was classified when held out.",
            {
                **ROW,
                "subject": text("Its subject."),
                "fold": number("The fold that held it out."),
                "group": text("Its true group."),
                "predicted": text("The group that the relational classifier gave it."),
                "<baseline>": text("The group that this baseline gave it."),
            },
        ),
        "confusion.csv": Sheet(
            "Each method's held-out confusion matrix, and that of the `paper_protocol`.",
            {
                **_METHOD,
                "group": text("The true group."),
                "predicted": text("The group given."),
                "rows": number("The number of such rows."),
            },
        ),
        "naive-bayes-bins.csv": Sheet(
            "Naive Bayes as the inner classifier, on the final codes.",
            {"bins": number("The bins for each code."), **_PROTOCOL},
        ),
        "classification-folds.csv": _FOLDS,
        "classification-null.csv": _NULL,
    },
    {
        "classification-null": _NULL_FIGURE,
        "confusion": "Where the rows of each true group were sent.",
        "naive-bayes-bins": "Naive Bayes against k-NN inside the classifier. It is not held out.",
    },
)

SEARCH = Outputs(
    "search-codes",
    {
        "code-search.json": "The `verdict`, the `codes` found on all rows, `spaces_scored`, the "
        "`trace`, and the whole search's held-out accuracies and `p_value`.",
        "code-search-classifier.json": _MODEL,
    },
    {
        "code-search.csv": Sheet(
            "The search on all rows, with a row for each tied space that a step kept.",
            {
                "antigens": number("The length of the codes at this step."),
                "spaces_scored": number("The spaces that the step tried."),
                **_PROTOCOL,
                "tied": number("The spaces that had the step's best score."),
                "chosen": flag("This space is the result."),
                "<code>": text("That code's antigens, most significant bit first."),
            },
        ),
        "code-search-folds.csv": _FOLDS,
        "code-search-null.csv": _NULL,
    },
    {"code-search-null": _NULL_FIGURE},
)
