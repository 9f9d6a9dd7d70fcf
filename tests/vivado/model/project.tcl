# The project: its files, its IP repository and properties.

set project {}
set sources {}
set constraints {}
set modules {}     ;# module -> file
set repository {}  ;# vendor:library:name -> folder
set promoted {}    ;# message ids that are errors
set parameters {}

command get_parts {-quiet} part { expr {[fault no_part 0] ? "" : "part:$part"} }

command get_board_parts {-quiet} name {
    set place [fault board_files installed]
    set visible [expr {$place eq "store" && [dict exists $::parameters board.repoPaths]}]
    expr {$place eq "installed" || $visible ? "board:$name" : ""}
}
command xhub::get_xstores {} name { return store:$name }
command set_param {} {name value} { dict set ::parameters $name $value }

command create_project {-part:} {name folder} {
    if {[dict size $::project] || [file exists $folder]} { error "a project is in the way" }
    if {[regexp {[\s$\[\]]} [pwd]]} { error "the model refuses the path [pwd]" }
    set ::project [dict create base $folder/$name part [dict get $given -part]]
    file mkdir $folder
}
command current_project {} {} { return project:current }
command current_fileset {} {} { return fileset:sources_1 }
command update_compile_order {-fileset:} {} {}

command set_msg_config {-id: -new_severity:} {} { lappend ::promoted [dict get $given -id] }

command add_files {-norecurse -fileset:} files {
    foreach file $files {
        if {![file isfile $file]} { error "no file $file" }
        if {[lookup $given -fileset] eq "constrs_1"} {
            lappend ::constraints $file
            continue
        }
        if {[file extension $file] ni {.v .vh .sv .svh .mem}} { error "$file is no design source" }
        lappend ::sources $file
        foreach {_ module} [regexp -all -inline -line {^module (\w+)} [slurp $file]] {
            if {[dict exists $::modules $module]} { error "the module $module is defined twice" }
            dict set ::modules $module $file
        }
    }
}

command get_files {} pattern {
    set files [list {*}$::sources {*}$::constraints]
    if {[info exists ::design]} { lappend files bd/$::design.bd }
    set found [lmap file [lsearch -all -inline $files */$pattern] { string cat file: $file }]
    if {![llength $found]} { error "no file matches $pattern" }
    return $found
}

command update_ip_catalog {} {} {
    foreach folder [dict get $::project ip_repo_paths] {
        set text [slurp $folder/component.xml]
        set names [lmap tag {vendor library name} {
            lindex [regexp -inline "<spirit:$tag>(\[^<]+)" $text] 1
        }]
        dict set ::repository [join $names :] $folder
    }
}

command config_ip_cache {-use_cache_location:} {} {
    if {![file isdirectory [dict get $given -use_cache_location]]} { error "no such folder" }
    dict set ::project cache [dict get $given -use_cache_location]
}

# Writes what the model reads back of an IP: its name, its revision and its sources.
command ipx::package_project {-root_dir: -vendor: -library: -taxonomy: -import_files} {} {
    set top [dict get $::project top]
    if {[file extension [lookup $::modules $top]] ne ".v"} { error "no plain Verilog top $top" }
    set folder [dict get $given -root_dir]
    file mkdir $folder/src
    if {[dict exists $given -import_files]} { file copy {*}$::sources $folder/src }
    foreach file $::sources {
        regsub -all -line {//.*$} [slurp $file] {} text
        foreach {_ module} [regexp -all -inline -line {^\s+(\w+) #\(} $text] {
            if {![dict exists $::modules $module]} { error "the module $module is missing" }
        }
    }
    set ::core [dict merge $given [list top $top]]
    dict set ::project core_revision 1
    write_component
}

proc write_component {} {
    product [dict get $::core -root_dir]/component.xml "<spirit:vendor>[dict get $::core -vendor]<\
        <spirit:library>[dict get $::core -library]< <spirit:name>[dict get $::core top]<\
        <xilinx:coreRevision>[dict get $::project core_revision]<"
}

command ipx::current_core {} {} { return core:current }
command ipx::save_core {} core {
    name_of $core core
    write_component
}
foreach step {create_xgui_files update_checksums check_integrity} {
    command ipx::$step {} core { name_of $core core }
}

# Clocks and resets are interfaces too. Each is inferred from the top's attributes.
command ipx::get_bus_interfaces {-of_objects:} name {
    name_of [dict get $given -of_objects] core
    set top [slurp [dict get $::modules [dict get $::core top]]]
    shape_of [list describe_module $top] {}
    foreach port [verilog_ports $top] {
        if {[lindex [dict get $port info] 1] eq $name} { return interface:$name }
    }
}
command close_project {} {} { lassign {} ::project ::sources ::modules }

command generate_target {} {what design} {
    name_of $design file
    if {![info exists ::validated] || ![info exists ::saved]} {
        error "the design is not validated and saved"
    }
    product [dict get $::project base].gen/sources_1/bd/$::design/hw_handoff/$::design.hwh \
        [dict keys $::cells]
}

command make_wrapper {-files: -top} {} {
    name_of [dict get $given -files] file
    set path [dict get $::project base].gen/sources_1/bd/$::design/hdl/${::design}_wrapper.v
    spill $path "module ${::design}_wrapper;\nendmodule"
    return $path
}

set settable {
    project {board_part target_language ip_repo_paths}
    fileset top
    core {core_revision supported_families auto_family_support_level}
    file {used_in_synthesis synth_checkpoint_mode}
}

command set_property {-dict:} {first second? third?} {
    set pairs [lookup $given -dict [list $first $second]]
    set objects [expr {[dict exists $given -dict] ? $first : $third}]
    if {![llength $objects]} { error "set_property was given no object" }
    foreach object $objects {
        regexp {^(\w+):(.+)$} $object -> kind name
        dict for {property value} $pairs {
            switch -- $kind {
                cell { configure_cell $name $property $value }
                port - busport { configure_port $name $property $value }
                default {
                    if {$property ni [lookup $::settable $kind]} {
                        error "a $kind has no property $property"
                    }
                    dict set ::project $property $value
                }
            }
        }
        if {$kind eq "cell"} { reshape $name [dict get $::cells $name config] }
    }
}

command get_property {-quiet} {property object} {
    set name [name_of $object cell run store]
    switch -glob -- $object {
        cell:* { lookup [dict get $::cells $name config] [regsub {^CONFIG\.} $property {}] }
        run:* { dict get $::runs $name $property }
        store:* { dict get {LOCAL_ROOT_DIR store} $property }
    }
}
