// What every AMD board shares: the registers, the course of a batch, and the change of width
// between memory words and the core's beats. The generated top adds what moves the words.
module wf_shell #(
    parameter int BUS_BITS = 64,
    parameter int IN_VALUES = 784,
    parameter int IN_LANES = 1,
    parameter int IN_FIELD_BITS = 8,
    parameter int OUT_VALUES = 10,
    parameter int OUT_LANES = 1,
    parameter int OUT_FIELD_BITS = 8,
    parameter int WEIGHT_BYTES = 0,  // that the core takes; 0 if its weights are built in
    parameter logic [159:0] WEIGHTS_HEAD = '0
) (
    input  logic ap_clk,
    input  logic ap_rst_n,
    output logic core_rst_n,  // low in a reset, and in one that the host asks for
    output logic irq,

    input  logic [16:0] awaddr,
    input  logic        awvalid,
    output logic        awready,
    input  logic [31:0] wdata,
    input  logic [ 3:0] wstrb,
    input  logic        wvalid,
    output logic        wready,
    output logic [ 1:0] bresp,
    output logic        bvalid,
    input  logic        bready,
    input  logic [16:0] araddr,
    input  logic        arvalid,
    output logic        arready,
    output logic [31:0] rdata,
    output logic [ 1:0] rresp,
    output logic        rvalid,
    input  logic        rready,

    output logic [  IN_LANES*IN_FIELD_BITS-1:0] to_core_tdata,
    output logic                                to_core_tvalid,
    input  logic                                to_core_tready,
    input  logic [OUT_LANES*OUT_FIELD_BITS-1:0] from_core_tdata,
    input  logic                                from_core_tvalid,
    output logic                                from_core_tready,
    output logic [                         7:0] weights_tdata,
    output logic                                weights_tvalid,
    input  logic                                weights_tready,

    output logic        launch,          // one cycle, in which the next three are to be taken
    output logic [31:0] batch_size,
    output logic [63:0] image_address,
    output logic [63:0] result_address,
    input  logic        movers_idle,
    input  logic        read_error,
    input  logic        write_error,
    input  logic        framing_error,
    input  logic        memory_uncalibrated,

    input  logic [BUS_BITS-1:0] images_data,
    input  logic                images_valid,
    output logic                images_ready,
    output logic [BUS_BITS-1:0] scores_data,
    output logic                scores_valid,
    input  logic                scores_ready,
    output logic                scores_last    // of the batch
);
  localparam int BYTE_BITS = $clog2(BUS_BITS / 8);

  logic start, finished, running, reset_request, resetting, class_found, image_scored;
  logic [31:0] class_index, images_done, errors;
  logic [31:0] unscored, unclassified;  // images of the batch
  logic [63:0] cycles;
  logic [ 4:0] reset_cycles;  // AMD's stream IP asks for 16
  logic weights_write, weights_busy, weights_missing;
  logic [127:0] weights_identity;

  assign bresp = 2'b00;
  assign rresp = 2'b00;

  wf_shell_registers registers (
      .clk  (ap_clk),
      .rst_n(ap_rst_n),
      .*
  );

  if (WEIGHT_BYTES == 0) begin : g_fixed
    wire unused = &{weights_write, weights_tready, WEIGHTS_HEAD};
    assign {weights_tdata, weights_tvalid, weights_busy, weights_missing, weights_identity} = '0;
  end else begin : g_loadable
    logic [7:0] data;
    logic valid, ready, loaded, unused_heading;
    assign weights_missing = !loaded;

    wf_word_to_bytes bytes (
        .clk(ap_clk), .rst_n(core_rst_n), .word(wdata), .write(weights_write), .busy(weights_busy),
        .out_data(data), .out_valid(valid), .out_ready(ready)
    );
    wf_weights_check #(.BYTES(WEIGHT_BYTES), .HEAD(WEIGHTS_HEAD)) check (
        .clk(ap_clk), .rst_n(ap_rst_n), .restart(!core_rst_n),
        .in_data(data), .in_valid(valid), .in_ready(ready),
        .out_data(weights_tdata), .out_valid(weights_tvalid), .out_ready(weights_tready),
        .heading(unused_heading), .loaded, .identity(weights_identity)
    );
  end

  wire misaligned = image_address[BYTE_BITS-1:0] != '0 || result_address[BYTE_BITS-1:0] != '0;
  wire begins = start && !running && !finished && core_rst_n;
  assign launch = begins && !misaligned && !weights_missing;
  assign scores_last = image_scored && unscored == 32'd1;

  always_ff @(posedge ap_clk) begin
    finished <= 1'b0;
    if (running) begin
      cycles <= cycles + 1'b1;
      if (class_found) unclassified <= unclassified - 1'b1;
      if (scores_valid && scores_ready && image_scored) begin
        unscored <= unscored - 1'b1;
        images_done <= images_done + 1'b1;
      end
      if (read_error) errors[wf_shell_pkg::ERRORS_READ] <= 1'b1;
      if (write_error) errors[wf_shell_pkg::ERRORS_WRITE] <= 1'b1;
      if (framing_error) errors[wf_shell_pkg::ERRORS_FRAMING] <= 1'b1;
      if (unscored == '0 && unclassified == '0 && movers_idle) begin
        running  <= 1'b0;
        finished <= 1'b1;
      end
    end
    if (begins) begin
      running <= launch;
      finished <= !launch;
      unscored <= batch_size;
      unclassified <= batch_size;
      images_done <= '0;
      cycles <= '0;
      errors <= 32'(misaligned) << wf_shell_pkg::ERRORS_ALIGNMENT
          | 32'(weights_missing) << wf_shell_pkg::ERRORS_WEIGHTS;
    end

    // The core stays in reset until the bus has answered all that was asked of it.
    core_rst_n <= !resetting;
    if (resetting && !reset_cycles[4]) reset_cycles <= reset_cycles + 1'b1;
    if (reset_cycles[4] && movers_idle) resetting <= 1'b0;
    if (reset_request) begin
      resetting <= 1'b1;
      reset_cycles <= '0;
    end

    if (resetting || !ap_rst_n) begin
      running <= 1'b0;
      finished <= 1'b0;
      images_done <= '0;
      cycles <= '0;
      errors <= '0;
    end
    if (!ap_rst_n) begin
      core_rst_n <= 1'b0;
      resetting <= 1'b0;
      reset_cycles <= '0;
    end
  end

  logic unused_last;

  wf_repack #(
      .IN_BYTES(BUS_BITS / 8),
      .OUT_BYTES(IN_LANES * IN_FIELD_BITS / 8),
      .FRAME_BYTES(IN_VALUES * IN_FIELD_BITS / 8)
  ) unpack (
      .clk(ap_clk),
      .rst_n(core_rst_n),
      .in_data(images_data),
      .in_valid(images_valid),
      .in_ready(images_ready),
      .out_data(to_core_tdata),
      .out_valid(to_core_tvalid),
      .out_ready(to_core_tready),
      .out_last(unused_last)
  );

  wf_repack #(
      .IN_BYTES(OUT_LANES * OUT_FIELD_BITS / 8),
      .OUT_BYTES(BUS_BITS / 8),
      .FRAME_BYTES(OUT_VALUES * OUT_FIELD_BITS / 8)
  ) pack (
      .clk(ap_clk),
      .rst_n(core_rst_n),
      .in_data(from_core_tdata),
      .in_valid(from_core_tvalid),
      .in_ready(from_core_tready),
      .out_data(scores_data),
      .out_valid(scores_valid),
      .out_ready(scores_ready),
      .out_last(image_scored)
  );

  wf_argmax #(
      .LANES(OUT_LANES),
      .FIELD_BITS(OUT_FIELD_BITS),
      .VALUES(OUT_VALUES)
  ) argmax (
      .clk(ap_clk),
      .rst_n(core_rst_n),
      .in_data(from_core_tdata),
      .in_valid(from_core_tvalid && from_core_tready),
      .position(class_index),
      .found(class_found)
  );

`ifndef SYNTHESIS
  initial begin
    bus_is_an_axi_width: assert (BUS_BITS >= 16 && BUS_BITS <= 1024 && $onehot(BUS_BITS))
      else $fatal(1, "BUS_BITS must be a power of two from 16 to 1024.");
    in_lanes_divide_in_values: assert (IN_VALUES % IN_LANES == 0)
      else $fatal(1, "IN_LANES must divide IN_VALUES.");
    out_lanes_divide_out_values: assert (OUT_VALUES % OUT_LANES == 0)
      else $fatal(1, "OUT_LANES must divide OUT_VALUES.");
    fields_are_whole_bytes: assert (IN_FIELD_BITS % 8 == 0 && OUT_FIELD_BITS % 8 == 0)
      else $fatal(1, "IN_FIELD_BITS and OUT_FIELD_BITS must be multiples of 8.");
  end

  always @(posedge ap_clk) if (core_rst_n) begin
    if ($past(core_rst_n && from_core_tvalid && !from_core_tready)) begin
      core_output_is_held: assert (from_core_tvalid)
        else $error("from_core_tvalid must stay high until from_core_tready.");
    end
    if ($past(core_rst_n && scores_valid && !scores_ready)) begin
      score_word_is_held: assert (scores_valid && $stable(scores_last))
        else $error("scores_valid and scores_last must be held until scores_ready.");
    end
    if (running && class_found) begin
      one_class_for_each_image: assert (unclassified != '0)
        else $error("The core must not score more images than the batch has.");
    end
  end
`endif
endmodule
