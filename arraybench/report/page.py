def to_html(machines):
    raise NotImplementedError
