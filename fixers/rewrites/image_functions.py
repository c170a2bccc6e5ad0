"""Functions that a port gains in place of `scipy.misc`'s, with the same results. `{name}` is the name they get."""

SOURCES = {
    "imread": '''
        def {imread}(name, flatten=False, mode=None):
            """Read an image into an array, with a palette looked up."""
            with PIL.Image.open(name) as image:
                if mode is None and image.mode == 'P':
                    mode = 'RGBA' if 'transparency' in image.info else 'RGB'
                image = image.convert(mode or image.mode)
            if flatten or image.mode == '1':
                image = image.convert('F' if flatten else 'L')
            return numpy.array(image)
    ''',
    "bytescale": '''
        def {bytescale}(data, cmin=None, cmax=None, high=255, low=0):
            """Stretch values to the range of a byte, unless they are bytes already."""
            if data.dtype == numpy.uint8:
                return data
            least = float(data.min() if cmin is None else cmin)
            most = float(data.max() if cmax is None else cmax)
            stretched = (data - least) * ((high - low) / (most - least or 1)) + low
            return (stretched.clip(low, high) + 0.5).astype(numpy.uint8)
    ''',
    "toimage": '''
        def {toimage}(arr, high=255, low=0, cmin=None, cmax=None, mode=None, channel_axis=None):
            """Make an image of an array, stretched to bytes. The first axis of length 3, or else 4, is the colour."""
            arr = numpy.asarray(arr)
            if mode == 'F':
                return PIL.Image.fromarray(arr.astype(numpy.float32))
            if arr.ndim == 3:
                if channel_axis is None:
                    channel_axis = arr.shape.index(3 if 3 in arr.shape else 4)
                arr = numpy.moveaxis(arr, channel_axis, 2)
            return PIL.Image.fromarray({bytescale}(arr, cmin, cmax, high, low))
    ''',
    "imsave": '''
        def {imsave}(name, arr, format=None):
            """Save an array as an image, stretched to bytes."""
            {toimage}(arr, channel_axis=2).save(name, format)
    ''',
    "imresize": '''
        def {imresize}(arr, size, interp='bilinear', mode=None):
            """Resize to (height, width), by a float factor or an integer percentage, after stretching to bytes."""
            image = {toimage}(arr, mode=mode)
            if numpy.ndim(size) == 0:
                factor = size / 100 if isinstance(size, (int, numpy.integer)) else size
                size = int(image.height * factor), int(image.width * factor)
            resample = PIL.Image.Resampling['BICUBIC' if interp == 'cubic' else interp.upper()]
            return numpy.array(image.resize((int(size[1]), int(size[0])), resample))
    ''',
    "imrotate": '''
        def {imrotate}(arr, angle, interp='bilinear'):
            """Rotate anticlockwise by degrees. The result is stretched to bytes."""
            resample = PIL.Image.Resampling['BICUBIC' if interp == 'cubic' else interp.upper()]
            return numpy.array({toimage}(arr).rotate(angle, resample))
    ''',
}
NEEDS = {"toimage": ("bytescale",), **dict.fromkeys(("imsave", "imresize", "imrotate"), ("bytescale", "toimage"))}
