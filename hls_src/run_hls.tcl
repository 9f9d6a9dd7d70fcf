# Makes one layer's IP with Vitis HLS, 2023.2 or later. Run either of
#
#   vitis-run --mode hls --tcl run_hls.tcl
#   vitis_hls -f run_hls.tcl
#
# vitis-run passes no arguments to a script, so the target comes from the environment:
# WF_PART and WF_CLOCK_MHZ, by default the KCU116's. The IP is left in ip/<part>/.
# WF_URAM_DEPTH, unless it is 0, puts buffers of at least so many words into UltraRAM.
# WF_STEPS may name just one of `export` and `cosim`, so that the second can be given a time limit.

proc wf_setting {name default} {
    if {[info exists ::env($name)]} {
        return $::env($name)
    }
    puts "winoforge: $name is not set, so it is taken to be $default."
    return $default
}

proc wf_build_layer {folder} {
    if {[regexp {[^A-Za-z0-9_./:+-]} $folder]} {
        error "Vitis HLS cannot work in '$folder'. Copy this folder to a path of letters,\
            digits, '_', '-' and '.'."
    }
    cd $folder
    source layer.tcl
    set part [wf_setting WF_PART xcku5p-ffvb676-2-e]
    set clock_mhz [wf_setting WF_CLOCK_MHZ 150]
    if {![regexp {^[A-Za-z0-9][A-Za-z0-9_-]*$} $part]} {
        error "WF_PART is '$part', but must be a part such as xc7z020clg400-1."
    }
    if {![string is double -strict $clock_mhz] || $clock_mhz <= 0} {
        error "WF_CLOCK_MHZ is '$clock_mhz', but must be a positive number."
    }
    set uram_depth [wf_setting WF_URAM_DEPTH 0]
    if {![regexp {^[0-9]+$} $uram_depth]} {
        error "WF_URAM_DEPTH is '$uram_depth', but must be a whole number."
    }
    if {$uram_depth} {
        append cflags " -DWF_URAM_DEPTH=$uram_depth"
    }
    set steps [wf_setting WF_STEPS "export cosim"]
    if {$steps ni {export cosim "export cosim"}} {
        error "WF_STEPS is '$steps', but must be export or cosim."
    }

    # The IP comes first, since a co-simulation may never end.
    if {"export" in $steps} {
        wf_export $top $cflags $cosim $part $clock_mhz
    } else {
        open_project project
        open_solution solution
    }
    if {$cosim && "cosim" in $steps} {
        cosim_design -rtl verilog
    }
}

# For a setting that some releases may not know, and that most layers can do without.
proc wf_try {command} {
    if {[catch {uplevel 1 $command} message]} {
        puts "winoforge: going on without `$command` ($message)."
    }
}

proc wf_export {top cflags cosim part clock_mhz} {
    file delete -force ip/$part
    open_project -reset project
    set_top $top
    add_files $top.cpp -cflags $cflags
    if {$cosim} {
        add_files -tb testbench.cpp -cflags -std=c++14
        foreach vectors [lsort [glob *.bin]] {
            add_files -tb $vectors
        }
    }
    open_solution -reset solution -flow_target vivado
    set_part $part
    create_clock -period [format %.3f [expr {1000.0 / $clock_mhz}]] -name default
    # Every layer holds the same kernels, whose modules would clash in one Vivado project.
    config_rtl -module_auto_prefix
    # The kernels bind the planned multipliers to DSPs. Products with a constant must not take more.
    config_op mul -impl fabric
    # A step is unrolled as far as the plan says, however large that is. The option is a hidden one.
    wf_try {set_param hls.enable_hidden_option_error false}
    wf_try {config_compile -disable_unroll_code_size_check}
    csynth_design
    export_design -format ip_catalog -rtl verilog

    if {![file exists project/solution/impl/ip/component.xml]} {
        error "export_design made no IP. It needs Vivado, installed beside Vitis HLS."
    }
    file mkdir ip
    file copy project/solution/impl/ip ip/$part
}

# Left to itself, a script that fails may drop to the tool's prompt, or end with status 0.
if {[catch {wf_build_layer [file dirname [file normalize [info script]]]} message]} {
    puts "ERROR: $message"
    exit 1
}
exit 0
