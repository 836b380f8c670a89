"""A table's AssoRep representation."""

from ssp_encode._util.messages import inform, note
from ssp_encode.choices import ASSOCIATIONS, ASSOREP_METHODS
from ssp_encode.errors import UsageError, check_choice, check_seed, whole_number
from ssp_encode.tables.representations import choose_settings, make_method
from ssp_encode.tables.table import Table, checked, class_numbers


def enhance(
    table: Table,
    *,
    method: str = "assorep",
    association: str = "dcor",
    order: int | None = None,
    components: int | None = None,
    seed: int = 0,
) -> Table:
    """Replace a table's features by their AssoRep representation.

    Parameters
    ----------
    table
        Rows with their classes, as `read_table` returns them.
    method
        ``"assorep"``, or ``"assorep-wide"``, whose cross-validation also tries higher orders, half whitening
        and the standardised columns as they are.
    association
        One of the methods of `association_matrix`.
    order, components
        The highest power, and the components to keep. With neither, cross-validation picks both.
    seed
        Seeds that cross-validation.

    Returns
    -------
    Table
        The same rows and classes, with new columns.

    Raises
    ------
    UsageError
        If the method, the association or a number is not valid, or ``"assorep-wide"`` is given a number.
    DataError
        If the table has values that are not finite, or only one class.

    Examples
    --------
    >>> import ssp_encode
    >>> from sklearn.datasets import load_iris
    >>> iris = ssp_encode.Table("iris", *load_iris(return_X_y=True))
    >>> ssp_encode.enhance(iris, order=2, components=3).features.shape
    (150, 3)
    """
    check_choice("method", method, ASSOREP_METHODS)
    check_choice("association", association, ASSOCIATIONS)
    seed = check_seed(seed)
    order = None if order is None else whole_number("the order", order, least=1)
    components = None if components is None else whole_number("the number of components", components, least=1)
    if method == "assorep-wide" and (order or components):
        raise UsageError("assorep-wide chooses the order and the components itself; to set them, use assorep")
    table = checked(table)
    transformer = make_method(method, association, seed, threads=None)
    if order is None and components is None:
        transformer.set_params(
            **choose_settings(transformer, table.features, class_numbers(table), "lr", seed)
        )
        note("the order and the components were chosen on all rows; for an unbiased accuracy, use `compare`")
    else:
        transformer.set_params(order=order or transformer.order, n_components=components)
    features = transformer.fit_transform(table.features)
    form = getattr(transformer, "form", "whitened")
    if form == "original":
        inform("no expansion did better than the original columns, so those are kept, standardised")
        return Table(table.name, features, table.labels, table.columns, table.target)
    kind = "half-whitened components" if form == "half-whitened" else "components"
    inform(f"order {transformer.order}, {transformer.n_components_} {kind}")
    names = [f"assorep{number}" for number in range(features.shape[1])]
    return Table(table.name, features, table.labels, names, table.target)
