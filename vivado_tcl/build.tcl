# From the sources in this folder to design.bit:
#
#     vivado -mode batch -source build.tcl -tclargs ?jobs N? ?cache FOLDER? ?until design?
#
# jobs: syntheses at a time. cache: Vivado's IP cache. until design: stop once the block design
# has been validated. All these scripts keep to Tcl 8.5, which is what Vivado 2023.2 embeds.

namespace eval wf {
    variable folder [file dirname [file normalize [info script]]]
    variable settings
}

source [file join $wf::folder settings.tcl]
# The link's own script defines add_host and keep_host_products.
foreach wf_script [list cells project core $wf::settings(kind) implement] {
    source [file join $wf::folder tcl $wf_script.tcl]
}

proc wf::read_options {arguments} {
    set options {jobs 2 cache {} until bitstream}
    foreach {name value} $arguments {
        if {![dict exists $options $name] || $value eq ""} {
            error "'$name $value' is not an option. Give jobs N, cache FOLDER or until design."
        }
        dict set options $name $value
    }
    if {[dict get $options until] ni {design bitstream}} {
        error "until takes design or bitstream, not '[dict get $options until]'."
    }
    return $options
}

proc wf::build {arguments} {
    variable folder
    set options [read_options $arguments]
    require_plain_path $folder
    cd $folder
    # Left in place, an earlier run's products could pass for this one's.
    file delete -force design.bit design.hwh flash packaging reports vivado

    make_project [dict get $options cache]
    create_bd_design system
    add_core
    add_host
    validate_bd_design
    check_properties
    save_bd_design
    make_top
    if {[dict get $options until] eq "bitstream"} {
        implement [dict get $options jobs]
    }
}

if {[catch {wf::build $argv} wf_message]} {
    puts "ERROR: $wf_message"
    exit 1
}
