"""Spellings from earlier versions of MLIR."""


def grouped_scalable_sizes(lexer):
    return []


def custom_form(parser):
    return None


def generic_name(parser, name):
    return name


def generic_attributes(parser, attributes):
    return attributes


def merge_reductions(parser, region):
    pass
