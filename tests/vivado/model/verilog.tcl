# A cell's pins, from the ports and the interface attributes of our own Verilog.

proc verilog_ports {text} {
    regsub -all -line {//.*$} $text {} text
    regsub -all {/\*.*?\*/} $text {} text
    set port {((?:\(\*[^\n]*\*\)\s*)*)(input|output)\s+(?:wire|reg)\s+(?:\[(\d+):0\]\s*)?(\w+)}
    lmap {_ attributes dir top name} [regexp -all -inline $port $text] {
        set facts [dict create name $name dir [string range $dir 0 end-3] info {} parameters {}]
        dict set facts bits [expr {$top eq "" ? 1 : $top + 1}]
        if {[regexp {X_INTERFACE_INFO = "xilinx.com:\w+:(\w+):1.0 (\w+) (\w+)"} $attributes \
                -> type interface signal]} {
            dict set facts info [list $type $interface $signal]
        }
        if {[regexp {X_INTERFACE_PARAMETER = "([^"]*)"} $attributes -> parameters]} {
            dict set facts parameters [string map {, {}} $parameters]
        }
        set facts
    }
}

proc describe_module {text} {
    set ports [verilog_ports $text]
    set clock [lsearch -inline $ports {*info {clock *}*}]
    set associated [dict get $clock parameters]
    set clock [dict get $clock name]
    set buses {}
    foreach port $ports {
        dict with port {}
        lassign $info type interface signal
        if {$type eq "clock"} {
            pin $name $dir clock
        } elseif {$type eq "reset"} {
            set polarity [dict get {ACTIVE_LOW low ACTIVE_HIGH high} [dict get $parameters POLARITY]]
            pin $name $dir reset polarity $polarity clock $clock
        } elseif {$type in {axis aximm}} {
            dict set buses $interface $signal $port
        } elseif {[synchronised $text $name]} {
            pin $name $dir signal bits $bits
        } else {
            pin $name $dir signal clock $clock bits $bits
        }
    }
    dict for {name signals} $buses {
        set clocked [expr {$name in [split [lookup $associated ASSOCIATED_BUSIF] :]}]
        describe_bus $name $signals [expr {$clocked ? $clock : ""}]
    }
}

proc describe_bus {name signals clock} {
    if {$clock eq ""} { error "the interface $name is associated with no clock" }
    if {[dict exists $signals TDATA]} {
        set mode [dict get {out master in slave} [dict get $signals TVALID dir]]
        if {[dict get $signals TREADY dir] eq [dict get $signals TVALID dir]} {
            error "TVALID and TREADY of $name run the same way"
        }
        set bits [dict get $signals TDATA bits]
        if {$bits % 8} { error "TDATA of $name is not a whole number of bytes" }
        bus $name axis $mode clocks $clock bits $bits last [dict exists $signals TLAST]
    } elseif {[dict get $signals ARVALID dir] eq "out"} {
        bus $name aximm master clocks $clock space $name
    } else {
        bus $name aximm slave clocks $clock segment $name/reg0 \
            bytes [expr {1 << [dict get $signals ARADDR bits]}]
    }
}

proc synchroniser_flops {text} {
    lmap {_ flop} [regexp -all -inline {ASYNC_REG = "TRUE" \*\) reg (\w+)} $text] { set flop }
}

proc synchronised {text input} {
    foreach flop [synchroniser_flops $text] {
        if {[regexp "\\m$flop\\s+<= $input;" $text]} { return 1 }
    }
    return 0
}

# An HLS IP's Verilog declares its ports apart, with no attributes.
proc describe_hls_ip {text} {
    pin ap_clk in clock
    pin ap_rst_n in reset polarity low clock ap_clk
    foreach {_ dir top name} [regexp -all -inline {(input|output)\s+\[(\d+):0\] (\w+)_TDATA} $text] {
        bus $name axis [dict get {input slave output master} $dir] \
            clocks ap_clk bits [expr {$top + 1}] last 0
    }
}

# The files beside a module's own that it is made of: what it instantiates, and its ROMs.
proc closure {file {seen {}}} {
    if {$file in $seen} { return $seen }
    lappend seen $file
    set folder [file dirname $file]
    regsub -all -line {//.*$} [slurp $file] {} text
    foreach {_ module} [regexp -all -inline -line {^\s*(wf_\w+)\s+(?:#|\w+\s*\()} $text] {
        if {[file exists $folder/$module.sv]} { set seen [closure $folder/$module.sv $seen] }
    }
    foreach {_ rom} [regexp -all -inline {\.\w+\s*\("(\w+\.mem)"\)} $text] {
        lappend seen $folder/$rom
    }
    return $seen
}
