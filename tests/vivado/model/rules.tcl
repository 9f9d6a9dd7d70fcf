# What a finished block design must satisfy.

command validate_bd_design {} {} {
    foreach name [dict keys $::cells] { propagate $name }
    foreach pin [every pins] { check_driven $pin }
    foreach port [dict keys [dict get $::ports pins]] { check_driven /$port }
    foreach pin [dict keys $::driver] { check_net [dict get $::driver $pin] $pin }
    foreach bus [every buses] { check_bus $bus }
    dict for {space bus} [address_buses space] { check_addresses $space $bus }
    set ::validated 1
}

proc check_driven {pin} {
    set facts [pin_facts $pin]
    if {[dict get $facts dir] eq "in" && ![lookup $facts optional 0]
        && ![dict exists $::driver $pin]} {
        error "open [dict get $facts kind] $pin"
    }
}

# The output that a cell's clock pin comes from.
proc domain {path clock} {
    set pin [file dirname $path]/$clock
    lookup $::driver $pin $pin
}

proc check_net {output input} {
    set source [pin_facts $output]
    set load [pin_facts $input]
    if {[dict get $source kind] ne [dict get $load kind]} {
        error "the [dict get $source kind] $output drives the [dict get $load kind] $input"
    }
    if {[lookup $source bits 1] != [lookup $load bits 1]} {
        error "mismatched widths: $output and $input"
    }
    if {[lookup $load polarity] ni [list auto [lookup $source polarity]]} {
        error "wrong polarity: $output is active [dict get $source polarity], and $input is not"
    }
    if {[dict exists $load clock]
        && [domain $output [lookup $source clock]] ne [domain $input [dict get $load clock]]} {
        error "mismatched clocks: $output reaches $input with no synchroniser"
    }
}

proc check_bus {bus} {
    if {![dict exists $::peer $bus]} { error "open interface $bus" }
    set far [dict get $::peer $bus]
    set own [bus_facts $bus]
    set other [bus_facts $far]
    if {[lookup $own bits] ne [lookup $other bits]} {
        error "mismatched widths: $bus has [lookup $own bits] bits, $far [lookup $other bits]"
    }
    if {[lookup $own last] ne [lookup $other last]} { error "only one of $bus and $far has TLAST" }
    if {![dict exists $own clocks]} return
    set far_domains [lmap clock [dict get $other clocks] { domain $far $clock }]
    foreach clock [dict get $own clocks] {
        if {[domain $bus $clock] in $far_domains} return
    }
    error "mismatched clocks: $bus and $far share none"
}

proc reachable_segments {master} {
    set slave [dict get $::peer $master]
    set cell [file dirname $slave]
    if {[dict get $::cells $cell ip] ne "smartconnect"} {
        return $cell/[dict get [bus_facts $slave] segment]
    }
    concat {*}[lmap bus [lsearch -all -inline [every buses] $cell/M*] { reachable_segments $bus }]
}

proc check_addresses {space bus} {
    set map [lookup $::maps $space]
    set reachable [reachable_segments $bus]
    foreach segment $reachable {
        if {![dict exists $map $segment]} { error "unmapped: $segment has no address in $space" }
    }
    lassign [lookup [bus_facts $bus] window [list 0 [expr {1 << 32}]]] low high
    set end 0
    foreach {segment place} [lsort -stride 2 -index {1 0} -integer $map] {
        lassign $place offset range
        if {$segment ni $reachable} { error "$space has no path to $segment" }
        if {$offset < $end} { error "overlapping addresses: $segment in $space" }
        set end [expr {$offset + $range}]
        if {$offset < $low || $end > $high} { error "$segment is outside what $space can reach" }
    }
}

# Each object that a constraint names must exist in the design.
proc check_constraints {file} {
    set names {}
    dict for {name facts} [dict get $::ports pins] {
        set bits [dict get $facts bits]
        if {$bits == 1} { lappend names $name }
        for {set bit 0} {$bits > 1 && $bit < $bits} {incr bit} { lappend names "$name\[$bit\]" }
    }
    set pins $names
    dict for {name facts} [dict get $::ports buses] {
        if {[dict get $facts type] eq "diff_clock"} { lappend names ${name}_clk_p ${name}_clk_n }
    }
    set flops {}
    dict for {name cell} $::cells {
        if {![dict exists $cell file]} continue
        foreach flop [synchroniser_flops [slurp [dict get $cell file]]] {
            lappend flops ${::design}_i/$name/inst/${flop}_reg/D
        }
    }
    set xdc [interp create -safe]
    interp alias $xdc get_ports {} match_objects port $names
    interp alias $xdc get_pins {} match_objects pin $flops
    foreach name {set_property create_clock} { interp alias $xdc $name {} constrain $name }
    foreach name {set_false_path current_design} {
        interp alias $xdc $name {} list
    }
    set ::constrained {}
    $xdc eval [slurp $file]
    # The board's own file must place every port, unless an IP with pins of its own may do so.
    if {[file tail $file] ne "board.xdc" || [dict size [dict get $::ports buses]]} return
    foreach pin $pins {
        set wanted {PACKAGE_PIN IOSTANDARD}
        if {[dict exists $::ports pins $pin hz]} {
            lappend wanted [format %.3f [expr {1e9 / [dict get $::ports pins $pin hz]}]]
        }
        foreach word $wanted {
            if {$word ni [lookup $::constrained $pin]} { error "the port $pin lacks $word" }
        }
    }
}

# Notes every word that is said of each object.
proc constrain {command args} {
    foreach object [lindex $args end] {
        dict lappend ::constrained $object {*}[concat {*}[lrange $args 0 end-1]]
    }
}

proc match_objects {kind names args} {
    set patterns [expr {"-filter" in $args ? [lrange [lindex $args end] end end] : [lindex $args end]}]
    concat {*}[lmap pattern $patterns {
        set found [lsearch -all -inline $names [string map {[ \\[ ] \\]} $pattern]]
        if {![llength $found]} { error "the constraints name no $kind: $pattern" }
        set found
    }]
}
