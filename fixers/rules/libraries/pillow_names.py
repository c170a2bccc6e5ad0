from fixers.bases.table import Move, TableRule


class PillowNames(TableRule):
    """Replace the constants that Pillow removed.

    `ANTIALIAS`, `LINEAR` and `CUBIC` were other names of `LANCZOS`, `BILINEAR` and `BICUBIC`.
    """

    name = "pillow-names"
    before = "from PIL import Image\nsmall = photo.resize(size, Image.ANTIALIAS)"
    after = "from PIL import Image\nsmall = photo.resize(size, Image.LANCZOS)"
    rows = {
        "PIL.Image.ANTIALIAS": Move("PIL.Image.LANCZOS"),
        "PIL.Image.LINEAR": Move("PIL.Image.BILINEAR"),
        "PIL.Image.CUBIC": Move("PIL.Image.BICUBIC"),
        "PIL.PILLOW_VERSION": Move("PIL.__version__"),
        "PIL.Image.PILLOW_VERSION": Move("PIL.__version__"),
    }
