// Whether the row that is being written has got far enough for the next window to be read.
// The last window of a row never goes ahead, so no row is freed while it is being written.
module wf_window_lead #(
    parameter int WIDTH = 4,
    parameter int WRITE_PIXELS = 1,
    parameter int POSITIONS = 4,
    parameter int FIRST_NEED = 2,  // columns of the map that the first window reaches
    parameter int STRIDE = 1
) (
    input  logic clk,
    input  logic rst_n,
    input  logic pixels_taken,
    input  logic row_taken,      // with pixels_taken
    input  logic position_done,
    input  logic row_done,       // with position_done
    output logic leads
);
  localparam int FIRST = FIRST_NEED > 1 ? FIRST_NEED : 1, LAST = FIRST + (POSITIONS - 1) * STRIDE;
  localparam int BITS = $clog2((LAST > WIDTH ? LAST : WIDTH) + 1);

  logic [BITS-1:0] written, needed;
  assign leads = written >= needed && needed != BITS'(LAST);

  always_ff @(posedge clk) begin
    if (!rst_n || row_taken) written <= '0;
    else if (pixels_taken) written <= written + BITS'(WRITE_PIXELS);
    if (!rst_n || row_done) needed <= BITS'(FIRST);
    else if (position_done) needed <= needed + BITS'(STRIDE);
  end

`ifndef SYNTHESIS
  always @(posedge clk) if (rst_n) begin
    row_ends_at_its_last_window: assert (!row_done || needed == BITS'(LAST))
      else $error("row_done must come with the last of POSITIONS windows.");
  end
`endif
endmodule
