"""How results show in Jupyter."""


class ShownInNotebooks:
    def _repr_html_(self) -> str:
        # Late, because the pictures are built on the classes that inherit this.
        from octvox.viz import notebook_html

        return notebook_html(self)
