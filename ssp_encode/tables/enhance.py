"""A table's AssoRep representation."""

from ssp_encode._util.messages import inform, note
from ssp_encode.choices import ASSOCIATIONS
from ssp_encode.errors import check_choice
from ssp_encode.tables.representations import choose_settings, make_method
from ssp_encode.tables.table import Table, checked, class_numbers


def enhance(table: Table, *, association: str, order: int | None, components: int | None, seed: int) -> Table:
    """Replace a table's features. With neither ``order`` nor ``components``, cross-validation picks both."""
    check_choice("association", association, ASSOCIATIONS)
    table = checked(table)
    transformer = make_method("assorep", association, seed, threads=None)
    if order is None and components is None:
        transformer.set_params(
            **choose_settings(transformer, table.features, class_numbers(table), "lr", seed)
        )
        note("the order and the components were chosen on all rows; for an unbiased accuracy, use `compare`")
    else:
        transformer.set_params(order=order or transformer.order, n_components=components)
    features = transformer.fit_transform(table.features)
    inform(f"order {transformer.order}, {transformer.n_components_} components")
    return Table(table.name, features, table.labels, list(transformer.get_feature_names_out()), table.target)
