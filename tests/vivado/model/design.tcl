# The block-design commands. Pins and buses go by cell/name, and ports by /name.

set cells {}   ;# name -> ip, script, config, pins, buses, and what identifies it to the IP cache
set ports {pins {} buses {}}
set driver {}  ;# input pin -> output pin
set peer {}    ;# bus -> bus, both ways
set maps {}    ;# address space -> segment -> offset and range

proc facts {kind path} {
    lassign [split $path /] cell name
    if {$cell eq ""} { return [dict get $::ports $kind $name] }
    dict get $::cells $cell $kind $name
}
proc pin_facts {path} { facts pins $path }
proc bus_facts {path} { facts buses $path }

proc every {kind} {
    set paths {}
    dict for {name cell} $::cells {
        foreach each [dict keys [dict get $cell $kind]] { lappend paths $name/$each }
    }
    return $paths
}

# Maps each address space, or each segment, to its bus.
proc address_buses {key} {
    set found {}
    foreach bus [every buses] {
        if {[dict exists [bus_facts $bus] $key]} {
            dict set found [file dirname $bus]/[dict get [bus_facts $bus] $key] $bus
        }
    }
    return $found
}

proc reshape {name config} {
    set cell [dict get $::cells $name]
    set shape [shape_of [dict get $cell script] $config]
    if {[dict get $cell ip] ne ""} { check_against_catalog [dict get $cell ip] $shape $config }
    dict set ::cells $name [dict merge $cell $shape [list config $config]]
}

command create_bd_design {} name { set ::design $name }

command create_bd_cell {-type: -vlnv: -reference:} name {
    if {![info exists ::design]} { error "no block design is open" }
    if {[dict exists $::cells $name]} { error "the cell $name exists already" }
    if {[dict get $given -type] eq "module"} {
        set module [dict get $given -reference]
        set file [lookup $::modules $module]
        if {[file extension $file] ne ".v"} { error "no plain Verilog module $module in the project" }
        set cell [list ip {} identity $module file $file files [closure $file] \
            script [list describe_module [slurp $file]]]
    } else {
        lassign [split [dict get $given -vlnv] :] vendor library ip version
        if {$version ne ""} { error "the version of $ip is pinned, and releases differ" }
        if {"$vendor:$library" eq "xilinx.com:ip" && [info exists ::ip($ip)]} {
            set cell [list ip $ip identity $ip script $::ip($ip)]
        } elseif {[dict exists $::repository $vendor:$library:$ip]} {
            set folder [dict get $::repository $vendor:$library:$ip]
            set revision [regexp -inline {coreRevision>\d+} [slurp $folder/component.xml]]
            set cell [list ip {} identity [list $ip $revision]]
            if {$library eq "hls"} {
                dict set cell files [lsort [glob $folder/hdl/verilog/*]]
                dict set cell script [list describe_hls_ip [slurp $folder/hdl/verilog/$ip.v]]
            } else {
                dict set cell files [closure $folder/src/$ip.v]
                dict set cell script [list describe_module [slurp $folder/src/$ip.v]]
            }
        } else {
            error "unknown IP [dict get $given -vlnv]"
        }
    }
    dict set ::cells $name $cell
    reshape $name {}
    return cell:$name
}

command create_bd_port {-dir: -type: -freq_hz: -from: -to:} name {
    # From inside the design, an input port drives.
    set facts [list dir [dict get {I out O in} [dict get $given -dir]] \
        bits [expr {[lookup $given -from 0] - [lookup $given -to 0] + 1}]]
    switch -- [lookup $given -type] {
        rst { lappend facts kind reset polarity low }
        clk { lappend facts kind clock hz [dict get $given -freq_hz] }
        {} { lappend facts kind signal }
        default { error "only clocks, resets and plain signals are modelled" }
    }
    dict set ::ports pins $name $facts
    return port:/$name
}

command create_bd_intf_port {-mode: -vlnv:} name {
    if {![regexp {^xilinx.com:interface:(\w+)_rtl:1.0$} [dict get $given -vlnv] -> type]} {
        error "unknown interface type [dict get $given -vlnv]"
    }
    # From inside the design, a master port is a slave.
    dict set ::ports buses $name \
        [list type $type mode [dict get {Master slave Slave master} [dict get $given -mode]]]
    return busport:/$name
}

proc find {kind what name known} {
    if {$name ni $known} { error "unknown $what $name" }
    return $kind:$name
}

command get_bd_cells {} name { find cell cell $name [dict keys $::cells] }
command get_bd_pins {} path { find pin pin $path [every pins] }
command get_bd_intf_pins {} path { find bus interface $path [every buses] }
command get_bd_addr_spaces {} path {
    find space "address space" $path [dict keys [address_buses space]]
}
command get_bd_addr_segs {-of_objects:} path? {
    set segments [address_buses segment]
    if {[dict exists $given -of_objects]} {
        set path [lookup [lreverse $segments] [name_of [dict get $given -of_objects] bus]]
    }
    find segment "address segment" $path [dict keys $segments]
}

command connect_bd_net {} {first second} {
    set ends [list [name_of $first pin port] [name_of $second pin port]]
    lassign $ends output input
    if {[dict get [pin_facts $output] dir] eq "in"} { lassign $ends input output }
    if {[dict get [pin_facts $output] dir] eq [dict get [pin_facts $input] dir]} {
        error "$output and $input run the same way"
    }
    if {[dict exists $::driver $input]} { error "$input has two drivers" }
    dict set ::driver $input $output
}

proc join_buses {first second} {
    set one [bus_facts $first]
    set other [bus_facts $second]
    if {[dict get $one type] ne [dict get $other type]
        || [dict get $one mode] eq [dict get $other mode]} {
        error "$first and $second are not a master and a slave of one type"
    }
    foreach {end far} [list $first $second $second $first] {
        if {[dict exists $::peer $end]} { error "$end is connected already" }
        dict set ::peer $end $far
    }
}

command connect_bd_intf_net {} {first second} {
    join_buses [name_of $first bus busport] [name_of $second bus busport]
}

command apply_bd_automation {-rule: -config:} cell {
    set name [name_of $cell cell]
    set config [dict get $given -config]
    if {[dict get $given -rule] ne "xilinx.com:bd_rule:[dict get $::cells $name ip]"} {
        error "unknown rule [dict get $given -rule]"
    }
    set known [dict get {
        processing_system7 {make_external apply_board_preset Master Slave}
        zynq_ultra_ps_e apply_board_preset
    } [dict get $::cells $name ip]]
    foreach key [dict keys $config] {
        if {$key ni $known} { error "the rule has no option $key" }
    }
    foreach bus [string map {, {}} [lookup $config make_external]] {
        dict set ::ports buses $bus [dict replace [bus_facts $name/$bus] mode slave]
        join_buses $name/$bus /$bus
    }
    if {[dict get $config apply_board_preset]} {
        if {![dict exists $::project board_part]} { error "there is no board to take a preset from" }
        reshape $name [dict get {
            processing_system7 {PCW_ENET0_PERIPHERAL_ENABLE 1}
            zynq_ultra_ps_e {PSU__USE__M_AXI_GP0 1 PSU__USE__M_AXI_GP1 1 PSU__USE__M_AXI_GP2 0}
        } [dict get $::cells $name ip]]
    }
}

command assign_bd_address {-target_address_space: -offset: -range:} segment {
    set space [name_of [dict get $given -target_address_space] space]
    set segment [name_of $segment segment]
    set bytes [dict get [bus_facts [dict get [address_buses segment] $segment]] bytes]
    set offset [expr {[lookup $given -offset 0]}]
    set range [expr {[lookup $given -range $bytes]}]
    if {$range > $bytes} { error "the range of $segment is larger than the segment" }
    if {$range & ($range - 1) || $offset % $range} { error "$segment is not aligned to its range" }
    dict set ::maps $space $segment [list $offset $range]
}

proc configure_cell {name property value} {
    if {[dict get $::cells $name ip] eq "" || ![regexp {^CONFIG\.(.+)} $property -> property]} {
        error "$name has no property $property"
    }
    # As Vivado does with a property that is misspelt or disabled.
    if {$property eq [fault ignore]} {
        puts "CRITICAL WARNING: \[BD 41-1276\] Cannot set the parameter $property on /$name."
        return
    }
    if {[string match *_BOARD_INTERFACE $property]} { check_board_interface $value }
    if {[string match *_FREQ $property]} { set value [format %.3f $value] }
    dict set ::cells $name config $property $value
}

proc check_board_interface {name} {
    if {![dict exists $::project board_part]} { error "$name needs a board part" }
    set board [dict get $::project board_part]
    if {[dict exists $::catalog boards $board] && $name ni [dict get $::catalog boards $board]} {
        error "the board has no interface $name"
    }
}

proc configure_port {path property value} {
    set name [string range $path 1 end]
    if {$property eq "CONFIG.POLARITY" && [dict exists $::ports pins $name]} {
        dict set ::ports pins $name polarity [dict get {ACTIVE_LOW low ACTIVE_HIGH high} $value]
    } elseif {$property ne "CONFIG.FREQ_HZ" || ![string is entier -strict $value]} {
        error "the port $name has no property $property that takes $value"
    }
}

command save_bd_design {} {} {
    set ::saved 1
    set summary [list cells [dict map {_ cell} $::cells { dict get $cell config }]]
    spill model/design.tcl [list {*}$summary driver $::driver peer $::peer maps $::maps]
}
