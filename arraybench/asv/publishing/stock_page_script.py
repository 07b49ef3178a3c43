"""The script and the style that asv's own pages gain. `stock_pages` makes them call the script."""

SCRIPT = r"""
function as_text(value) {
    return String(value).replace(/[&<>"']/g, function(mark) {
        return '&#' + mark.charCodeAt(0) + ';';
    });
}

/* Without `show_commit_url`, asv links each commit to an address that shows nothing. */
$(document).on('click', 'a', function() {
    if (/^#[0-9a-f]{7,}$/.test($(this).attr('href'))) return false;
});

/* Complete an address that chooses no lines, and tell whether it was changed. */
function open_first_lines(name, params) {
    var benchmark = $.asv.main_json.benchmarks[name] || {};
    var first = (benchmark.first_lines || []).find(function(each) {
        return !params.machine || params.machine.includes(each.graph.machine);
    });
    if (!first || Object.keys(params).some(function(key) { return key.startsWith('p-'); })) {
        return false;
    }
    var chosen = $.extend({
        'machine': [first.graph.machine], 'p-dtype': [first.dtype], 'p-size': [first.size],
        'p-backend': first.backends, 'y-axis-scale': ['log']
    }, params);
    delete chosen.benchmark;
    window.location.replace($.asv.format_hash_string({location: [name], params: chosen}));
    return true;
}

function thumbnail_path(benchmark) {
    var first = (benchmark.first_lines || [])[0];
    return first ? $.asv.graph_to_path(benchmark.name, first.graph)
                 : 'graphs/summary/' + benchmark.name + '.json';
}

/* Draw a graph's first lines. One commit makes no line, so its times are drawn against size. */
function draw_thumbnail(place, benchmark, data, options) {
    var first = (benchmark.first_lines || [])[0];
    options.series.points = {show: data.length === 1, radius: 2};
    if (!first) return $.plot(place, [{data: data}], options);
    var params = benchmark.params, by_size = data.length === 1;
    var lines = first.backends.map(function(backend) {
        var indices = [first.dtype, first.size, backend].map(function(value, i) {
            return params[i].indexOf(value);
        });
        var line = $.asv.filter_graph_data(data, by_size ? 2 : 0, [null].concat(indices), params);
        return line.filter(function(point) { return point[1]; }).map(function(point) {
            var x = by_size ? Math.log(point[0]) : data.findIndex(function(row) {
                return row[0] === point[0];
            });
            return [x, Math.log(point[1])];
        });
    });
    options.series.points = {show: data.length < 20, radius: 1};
    options.xaxis.autoscaleMargin = 0.02;
    options.yaxis = {ticks: [], autoscaleMargin: 0.1};
    var what = by_size ? 'time by size, 1 commit' : 'time over ' + data.length + ' commits';
    place.after($('<div class="benchmark-text text-muted"/>').text(
        what + ', ' + first.graph.machine));
    return $.plot(place, lines, options);
}
"""

STYLE = """
#nav { position: static; float: none !important; margin-bottom: 0; }
#nav .navbar-nav { display: flex; flex-wrap: wrap; float: none !important; margin: 0; }
#nav .navbar-nav > li > a { height: auto; padding: 15px; }
#nav .navbar-text { margin: 15px; }
#nav .navbar-brand { height: auto; margin: 0; overflow-wrap: anywhere; }
#summarygrid-display, #regressions-display { position: static !important; }
.benchmark-group { text-align: center; }
.benchmark-group > h1 { font-size: 20px; }
.benchmark-container { height: auto; }
.benchmark-text { text-overflow: ellipsis; }
.benchmark-text.text-muted { color: #666; font-size: 11px; }
#regressions-rule { margin: 12px; }
.regression-div, #summarylist-body { overflow-x: auto; }

/* The controls stand beside the content, and the legend above the graph. */
#graph-display, #summarylist-display { display: flex; height: auto !important; }
#graph-display > div, #summarylist-display > div, #graph > div {
    position: static !important;
    overflow-y: visible !important;
}
#graph-display > div + div, #summarylist-body { flex: 1; min-width: 0; padding: 8px 12px; }
#graph { position: sticky; top: 8px; }
#graph > div { height: auto !important; }
#main-graph { height: max(280px, 100vh - 290px) !important; }
#overview { height: 100px !important; }
#legend { margin-bottom: 16px; }
#legend tbody { display: flex; flex-wrap: wrap; gap: 0 16px; }
#legend td { padding: 1px 3px; font-size: 12px; overflow-wrap: anywhere; }

@media (max-width: 767px) {
    #nav .navbar-text { display: none; }
    #nav .navbar-nav > li > a, #nav .navbar-brand { padding: 10px 8px; }
    #graph-display { flex-direction: column-reverse; }
    #summarylist-display { flex-direction: column; }
    .asv-navigation { width: auto !important; }
    #summarylist-navigation { max-height: 130px; overflow-y: scroll !important; }
    #main-graph { height: 300px !important; }
    #summarylist-body, .regression-div { padding: 0 !important; margin: 0 !important; }
    .table { font-size: 12px; }
    .table th, .table td { padding: 4px !important; white-space: normal !important; }
    .table td:first-child { min-width: 130px; overflow-wrap: anywhere; }
    .tooltip-inner { max-width: 90vw; }
}
"""
